"""Find the inputs of a withheld split that another split has too. They go out with that one."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..contract.problems import EXAMPLES, ChallengeError, Problem, counted
from .folder import Challenge
from .track import Track

TEXTS = "texts"
_SHORTEST_OWN_TEXT = 30  # where each split counts from 1, two items may say "Yes" by chance


class Input(NamedTuple):
    """One item's text, or its part of one medium."""

    split: str
    medium: str
    name: str  # for the organizer
    file: Hashable  # its `identity`; None for a text
    row: Hashable = None  # in a table


class Overlap(NamedTuple):
    withheld: str
    split: str
    medium: str  # in which `split` has them


def identity(file: Path) -> Hashable:
    """The same for all links to a file. None for an empty one, which tells nothing."""
    about = file.stat()
    if not about.st_size:
        return None
    return (about.st_dev, about.st_ino) if about.st_ino else file.resolve()


def inputs_of(challenge: Challenge) -> list[Input]:
    """Of all tracks and splits."""
    distinct = {track.item_list: track for track in challenge.tracks}.values()
    return [one for track in distinct for split in track.splits for one in _inputs(track, split)]


def _inputs(track: Track, split: str) -> Iterator[Input]:
    items = track.item_list.of(split)
    ids = items.ids.to_pylist()
    texts = [items.columns[name].to_pylist() for name in track.data.text]
    for id_, *cells in zip(ids, *texts, strict=True) if texts else []:
        if len(text := "".join(filter(None, cells))) >= _SHORTEST_OWN_TEXT:
            yield Input(split, TEXTS, f"the text of {id_}", None, (id_, text))
    for medium in track.media:
        files = track.media_files(medium, split)
        identities = {file: identity(file) for file in set(files) if file}
        in_tables = track.feature_tables(medium)
        for id_, file in zip(ids, files, strict=True):
            if file and (same := identities[file]):
                name = f"{id_} in {file.name}" if in_tables else f"{file.parent.name}/{file.name}"
                yield Input(split, medium, name, same, id_ if in_tables else None)


def overlaps(challenge: Challenge, inputs: list[Input]) -> dict[Overlap, list[str]]:
    """Each with the names of what is shared."""
    withheld = set(filter(challenge.splits.withholds, challenge.splits.names))
    owners = defaultdict(set)
    for one in inputs:
        if one.split in withheld:
            owners[one.file, one.row].add(one.split)
    found: dict[Overlap, dict[str, None]] = defaultdict(dict)
    for one in inputs:
        for owner in owners.get((one.file, one.row), ()):
            if owner != one.split:
                found[Overlap(owner, one.split, one.medium)][one.name] = None
    return {overlap: list(found[overlap]) for overlap in sorted(found)}


def refuse_shared_inputs(challenge: Challenge) -> None:
    """Raise `ChallengeError` if participants would get inputs on which their code is tested."""
    phases, withholds = challenge.definition.phases, challenge.splits.withholds
    sealed = {one.split: one for one in phases if one.takes == "code" and withholds(one.split)}
    if not sealed:
        return
    for_files = {phase.split for phase in phases if phase.takes != "code"}
    problems = []
    for (withheld, split, _), names in overlaps(challenge, inputs_of(challenge)).items():
        if withheld in sealed and (split in for_files or not withholds(split)):
            cause = (
                f"The phase {sealed[withheld].slug} takes code, so the {withheld} inputs are never "
                f"released, but participants would get {counted(len(names), 'input', 'inputs')} "
                f"of that split with the {split} split"
            )
            fix = "Keep each in only one of the two splits, in all tracks."
            problems.append(Problem("shared_inputs", cause, fix, names[:EXAMPLES], len(names)))
    if problems:
        raise ChallengeError(*problems)
