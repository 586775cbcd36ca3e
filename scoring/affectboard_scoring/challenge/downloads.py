"""The participants' copy, divided into downloads. Test inputs are apart, so that they can wait."""

from dataclasses import dataclass, field
from pathlib import Path

from ..contract.problems import ChallengeError, Problem, listed
from ..data.paths import EACH_SPLIT
from ..tables.members import is_litter
from .definition import DownloadDefinition
from .folder import Challenge
from .overlaps import TEXTS, identity, inputs_of, overlaps
from .participants_copy import features_path, participants_tables

LABELS = "labels"


@dataclass
class Download:
    """Unpacked into one place, all downloads make a challenge folder without withheld labels."""

    name: str
    files: dict[str, str | Path] = field(default_factory=dict)  # a text or a file, by its path
    split: str | None = None  # it waits until a phase on this split opens
    phase: str | None = None  # it waits until this phase opens
    extra: bool = False  # the organizer's own files, which no track reads
    shares_with: list[str] = field(default_factory=list)  # other withheld splits with its inputs


def downloads(challenge: Challenge) -> list[Download]:
    """The first holds the definition and the labels."""
    found: dict[str, Download] = {}

    def download(name: str, split: str | None) -> Download:
        name = f"{name}-{split}" if split else name
        return found.setdefault(name, Download(name, split=split))

    for split, tables in participants_tables(challenge).items():
        download(TEXTS if split else LABELS, split).files.update(tables)
    found[LABELS].files.update(shared_scorers(challenge))
    for name, split, path, file in _media(challenge):
        download(name, split).files[path] = file
    inputs = inputs_of(challenge)
    for withheld, split, medium in overlaps(challenge, inputs):
        given = LABELS if medium == TEXTS else medium
        holder = found.get(f"{medium}-{split}" if challenge.splits.withholds(split) else given)
        if holder and withheld not in holder.shares_with:
            holder.shares_with.append(withheld)
    for definition in challenge.definition.downloads:
        _apply(definition, challenge, found)
        if (own := found[definition.name]).extra:
            files = set(filter(None, (identity(Path(file)) for file in own.files.values())))
            splits = {one.split for one in inputs if one.file in files}
            own.shares_with = sorted(filter(challenge.splits.withholds, splits))
    return list(found.values())


def shared_scorers(challenge: Challenge) -> dict[str, str | Path]:
    """The files of the scorers that the organizer hands out, by their paths."""
    sharing = [one for one in challenge.tracks if (own := one.definition.scorer) and own.share]
    return {path: file for track in sharing for path, file in track.scorer_paths.items()}


def _media(challenge: Challenge) -> list[tuple[str, str | None, str, str | Path]]:
    """Each file once. One that any track gives out for training is no secret in another."""
    media: dict[str, tuple[str, str | None, str, str | Path]] = {}
    for track in challenge.tracks:
        for name in track.media:
            for split in track.splits:
                waits_for = split if challenge.splits.withholds(split) else None
                if tables := track.feature_tables(name):
                    path = features_path(challenge, track, name).replace(EACH_SPLIT, split)
                    if path not in media and (text := tables.text(split)):
                        media[path] = (name, waits_for, path, text)
                    continue
                for file in filter(None, track.media_files(name, split)):
                    path = _path_in_folder(challenge, file)
                    if path not in media or waits_for is None:
                        media[path] = (name, waits_for, path, file)
    return sorted(media.values(), key=lambda one: one[1] is not None)


def _path_in_folder(challenge: Challenge, file: Path) -> str:
    root = max(
        (root for root in challenge.roots if file.is_relative_to(root)), key=lambda r: len(r.parts)
    )
    return file.relative_to(root).as_posix()


def _apply(
    definition: DownloadDefinition, challenge: Challenge, found: dict[str, Download]
) -> None:
    name = definition.name
    if (definition.path is None) != (name in found):
        cause = f"The download {name} " + ("is one of ours" if name in found else "has no path")
        fix = f"Give a path and a new name, or no path and one of: {listed(found)}."
        raise ChallengeError(Problem("wrong_value", f"challenge.toml: {cause}", fix))
    if definition.path:
        found[name] = Download(name, files_at(challenge, definition.path), extra=True)
    if definition.phase or not definition.waits:
        found[name].split, found[name].phase = None, definition.phase


def files_at(challenge: Challenge, path: str) -> dict[str, str | Path]:
    """The files of one of the organizer's own downloads, by their paths."""
    place = challenge.paths.locate(path)
    if place.is_file():
        return {path: place}
    inside = {file.relative_to(place).as_posix(): file for file in sorted(place.rglob("*"))}
    kept = {name: file for name, file in inside.items() if file.is_file() and not is_litter(name)}
    return {f"{path}/{name}": file for name, file in kept.items()}
