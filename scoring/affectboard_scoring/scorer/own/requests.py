"""What `program` is asked: aligned columns of labels and predictions, and the draws to make."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ...contract.arrays import Column, Floats, Ints
from ...data.keys import taken_apart
from ...resampling.draws import BATCH, RESAMPLES
from ...tables.arrow import compute, to_numpy
from ..predictions import Predictions
from ..scorer import Scorer

_Column = dict[str, Any]  # "values", and the "names" that they number if they are no numbers


class Case(NamedTuple):
    """Predictions, to be scored on the items that a scorer's key has chosen."""

    scorer: Scorer
    predictions: Predictions
    interval_seconds: float = 0.0


def request_for(cases: Sequence[Case], ranking: str | None) -> bytes:
    """`ranking` is the entry to resample, or None for the first. Equal cases give equal bytes."""
    return msgspec.json.encode({"ranking": ranking, "cases": list(map(_given, cases))})


def _given(case: Case) -> dict[str, Any]:
    scorer, predictions, seconds = case
    key, manifest = scorer.key, predictions.manifest
    item_of_row = np.repeat(np.arange(len(key.frames)), key.frames)
    rows = np.flatnonzero(key.chosen[item_of_row] & ~np.isnan(key.values).all(axis=0))
    items = item_of_row[rows]
    frames = rows - (key.frames.cumsum() - key.frames)[items]
    # As `Scorer` numbers them: the groups of the chosen items, with or without a label.
    groups = np.searchsorted(np.unique(key.groups[key.chosen]), key.groups[items])
    described = dict(key.attributes)
    group = None if key.resampled == scorer.kind.layout.item_word else key.resampled
    if group:
        described[group] = compute.take(key.group_names, key.groups)
    ids = taken_apart(manifest.ids, len(manifest.id_columns))
    draws = {
        "seed": scorer.draws.seed,
        "groups": scorer.draws.groups,
        "most": RESAMPLES,
        "batch": BATCH,
        "seconds": seconds,
    }
    return {
        "ids": _named(dict(zip(manifest.id_columns, ids, strict=True)), items),
        "frames": _bytes(frames) if scorer.kind.options.has_frames else None,
        "labels": _targets(scorer, key.values[:, rows], key.texts),
        "predictions": _targets(scorer, predictions.values[:, rows], predictions.texts),
        "items": _named(described, items),
        "group": group,
        "groups": _bytes(groups),
        "draws": draws if seconds and scorer.basis.groups > 1 else None,
    }


def _targets(scorer: Scorer, values: Floats, texts: dict[float, str]) -> dict[str, _Column]:
    columns = {}
    for target, column in zip(scorer.key.targets, values, strict=True):
        names = scorer.kind.classes_of(target) or None
        if scorer.kind.holds_text(target):
            codes = np.unique(column[~np.isnan(column)])
            names = [texts[code] for code in codes.tolist()]
            column = np.where(np.isnan(column), np.nan, np.searchsorted(codes, column))
        columns[target] = {"names": names, "values": _bytes(column)}
    return columns


def _named(columns: dict[str, Column], items: Ints) -> dict[str, _Column]:
    named = {}
    for name, cells in columns.items():
        cells = compute.take(cells, items)
        names = compute.unique(cells)
        places = to_numpy(compute.index_in(cells, names))
        named[name] = {"names": names.to_pylist(), "values": _bytes(places)}
    return named


def _bytes(values: Floats | Ints) -> bytes:
    return np.asarray(values, dtype="<f8").tobytes()
