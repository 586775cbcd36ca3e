"""Withheld labels may stand again in a split or a download that participants get."""

from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from ...contract.arrays import Floats, Ints
from ...contract.problems import ChallengeError, Problem, Refusal
from ...tables.arrow import compute, to_numpy
from ...tables.members import could_be_table
from ..downloads import files_at, shared_scorers
from ..folder import Challenge
from ..track import Track

_LEAST_EVIDENCE = 20  # bits; an id may recur for another item, whose label may agree by chance


def refuse_copies(challenge: Challenge) -> None:
    """Raise `ChallengeError` for the first copy that is found."""
    splits = [(track, split) for track in challenge.tracks for split in track.splits]
    withheld = [one for one in splits if challenge.splits.withholds(one[1])]
    _search_splits(withheld, [one for one in splits if one not in withheld])
    paths = [download.path for download in challenge.definition.downloads if download.path]
    for files in [shared_scorers(challenge), *(files_at(challenge, path) for path in paths)]:
        for name in filter(could_be_table, files):
            _search_file(withheld, name, Path(files[name]))


def _search_file(withheld: list[tuple[Track, str]], name: str, file: Path) -> None:
    """A sample submission may have been made from the labels."""
    for track, split in withheld:
        labels, values = track.labels_of(split).values, None
        if np.isnan(labels).all() or file.stat().st_size < labels.size:
            continue
        with suppress(Refusal):
            values = np.where(np.isnan(labels), np.nan, track.check(file, split).values)
        if values is not None and _are_copies(labels, values):
            cause = f"{name} would be given to participants, but holds the {split} labels"
            fix = f"Remove it, or fill it with other values for the track {track.slug}."
            raise ChallengeError(Problem("exposed_labels", cause, fix))


def _search_splits(withheld: list[tuple[Track, str]], given: list[tuple[Track, str]]) -> None:
    """All items that two splits share must have the same labels, to count as copies."""
    for (track, split), (other, other_split) in product(withheld, given):
        targets = [name for name in track.kind.targets if name in other.kind.targets]
        if not targets:
            continue
        ids, other_ids = track.item_list.of(split).ids, other.item_list.of(other_split).ids
        places = to_numpy(compute.index_in(ids, other_ids), null=-1)
        shared = np.flatnonzero(places >= 0)
        ours = _labels(track, split, targets, shared)
        if _are_copies(ours, _labels(other, other_split, targets, places[shared])):
            cause = (
                f"{len(shared):,} {split} items of the track {track.slug} are given with "
                f"their labels in the {other_split} split of the track {other.slug}"
            )
            fix = (
                "Take them out of that split. "
                "If these labels are no secret, set public_labels = true under [data]."
            )
            raise ChallengeError(Problem("exposed_labels", cause, fix))


def _labels(track: Track, split: str, targets: list[str], items: Ints) -> Floats:
    labels = track.labels_of(split)
    frames = labels.frames[items]
    first_rows = (labels.frames.cumsum() - labels.frames)[items]
    rows = np.repeat(first_rows - (frames.cumsum() - frames), frames) + np.arange(frames.sum())
    return labels.values[np.ix_([track.kind.targets.index(name) for name in targets], rows)]


def _are_copies(first: Floats, second: Floats) -> bool:
    if not first.size or not np.array_equal(first, second, equal_nan=True):
        return False
    uses = np.unique(np.nan_to_num(first, nan=np.inf), axis=1, return_counts=True)[1]
    return bool(-(uses * np.log2(uses / uses.sum())).sum() >= _LEAST_EVIDENCE)
