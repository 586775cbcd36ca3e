"""Make a split's answer key, and say what its labels lack."""

import numpy as np

from ..contract.arrays import Column, Ints
from ..contract.problems import (
    EXAMPLES,
    ChallengeError,
    Problem,
    counted,
    in_challenge_file,
    listed,
    refuse_if_any,
)
from ..data.answer_key import AnswerKey
from ..data.items import Items
from ..data.labels import Labels
from ..data.manifest import Manifest
from ..kinds.kind import AnyKind
from ..tables.arrow import compute, to_numpy
from .track_definition import TrackDefinition


def make_answer_key(
    track: TrackDefinition, kind: AnyKind, manifest: Manifest, items: Items, labels: Labels
) -> AnswerKey:
    """Raises `ChallengeError` unless the split can be scored."""
    data, split = track.data_definition, manifest.split
    _require_labels(track, manifest, labels, track.missing_labels or kind.may_lack_labels)
    with in_challenge_file(track.labels):
        refuse_if_any(kind.label_faults(labels.values))
    group = data.group if data.group in items.columns else None
    needed = [name for metric in track.all_metrics() for name in (metric.mean_by, metric.over)]
    for column in filter(None, [group, *needed]):
        cells = items.columns.get(column)
        if cells is None or cells.null_count:
            known = np.zeros(len(items.ids)) if cells is None else to_numpy(compute.is_valid(cells))
            what = f"The column {column} is empty for"
            raise _fault(
                "no_group", what, split, items.ids, np.flatnonzero(known == 0), "Fill it in."
            )
    names = items.columns[group] if group else items.ids
    group_names = compute.unique(names)
    group_names = compute.take(group_names, compute.sort_indices(group_names))
    return AnswerKey(
        split=split,
        draws=split,
        targets=manifest.targets,
        classes=manifest.classes,
        resampled=group or kind.layout.item_word,
        group_names=group_names,
        attributes={
            name: compute.fill_null(items.columns[name], "unknown")
            for name in data.attributes
            if name in items.columns
        },
        values=labels.values,
        frames=labels.frames,
        groups=to_numpy(compute.index_in(names, group_names)),
        chosen=np.ones(len(items.ids), dtype=bool),
        texts=_texts_among(labels, kind),
    )


def _texts_among(labels: Labels, kind: AnyKind) -> dict[float, str]:
    """The kind has read those of other splits too."""
    own = labels.values[[kind.holds_text(target) for target in kind.targets]]
    return {code: kind.texts[code] for code in sorted(set(own[~np.isnan(own)].tolist()))}


def require_lengths(track: TrackDefinition, split: str, ids: Column, labels: Labels) -> None:
    """A recording is as long as its labels are, so even a blinded one needs a file."""
    if len(unknown := np.flatnonzero(labels.frames == 0)):
        what = f"{track.labels} has no file, and so no length, for"
        raise _fault("no_labels", what, split, ids, unknown, "Add their labels.")


def _require_labels(
    track: TrackDefinition, manifest: Manifest, labels: Labels, may_lack: bool
) -> None:
    empty = np.isnan(labels.values)
    bare = [target for target, row in zip(manifest.targets, empty, strict=True) if row.all()]
    if bare:
        which = "" if bare == manifest.targets else f" for {listed(bare)}"
        cause = f"{track.labels}: the {manifest.split} labels are empty{which}"
        fix = (
            "A blinded copy can check files for this split, "
            "but only the organizer's copy can score them."
        )
        raise ChallengeError(Problem("no_labels", cause, fix))
    if not may_lack and empty.any():
        item_of_row = np.repeat(np.arange(len(manifest.ids)), manifest.frames)
        lacking = np.unique(item_of_row[empty.any(axis=0)])
        fix = "Fill them in, or set missing_labels = true on the track to leave them out."
        what = f"{track.labels} has empty or no labels for"
        raise _fault("no_labels", what, manifest.split, manifest.ids, lacking, fix)


def _fault(code: str, what: str, split: str, ids: Column, places: Ints, fix: str) -> ChallengeError:
    examples = compute.take(ids, places[:EXAMPLES]).to_pylist()
    cause = f"{what} {counted(len(places), f'{split} item', f'{split} items')}"
    return ChallengeError(Problem(code, cause, fix, examples, len(places)))
