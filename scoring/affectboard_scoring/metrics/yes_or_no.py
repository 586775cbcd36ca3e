"""How well a yes is predicted, for one label or for several at once."""

from functools import partial

import numpy as np

from ..contract.arrays import Floats
from .metric import YES_OR_NO, Metric
from .pairs import Pairs
from .sums import Sums, one


def f1(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The F1 of the positive class, 2 hits / (labelled + predicted); 0 if there is no yes at all.

    >>> f1(np.array([1.0, 1, 0]), np.array([1.0, 0, 1]), np.ones(3))
    0.5
    """
    return float(_f1(weights @ (labels * predictions), weights @ (labels + predictions)))


def micro_f1(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The F1 of all labels' cells together.

    >>> micro_f1(np.array([[1.0, 1], [0, 1]]), np.array([[1.0, 0], [0, 1]]), np.ones(2))
    0.8
    """
    hits, support, predicted = (weights @ cells for cells in _cells(labels, predictions))
    return float(_f1(hits.sum(), support.sum() + predicted.sum()))


def weighted_f1(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean of the labels' F1, each weighted by how often it is a yes.

    >>> labels = np.array([[1.0, 1], [0, 1]])
    >>> round(weighted_f1(labels, np.array([[1.0, 0], [0, 1]]), np.ones(2)), 3)
    0.778
    """
    return float(weighted_mean_f1(*(weights @ cells for cells in _cells(labels, predictions))))


def jaccard(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean over items of |both| / |either|. An item that has no yes on either side scores 1.

    >>> jaccard(np.array([[1.0, 1], [0, 0]]), np.array([[1.0, 0], [0, 0]]), np.ones(2))
    0.75
    """
    return float(np.average(_overlap(*_cells(labels, predictions)), weights=weights))


def weighted_mean_f1(hits: Floats, support: Floats, predicted: Floats) -> Floats:
    """From counts that have the classes or labels along the last axis."""
    return (_f1(hits, support + predicted) * support).sum(axis=-1) / support.sum(axis=-1)


def _f1(hits: Floats, yeses: Floats) -> Floats:
    return 2 * hits / np.where(yeses > 0, yeses, 1)


def _f1_of_rows(rows: Floats, hits: Floats, yeses: Floats) -> Floats:
    """A resample that drew no labelled row has no score, rather than 0."""
    return np.where(rows > 0, _f1(hits, yeses), np.nan)


def _cells(labels: Floats, predictions: Floats) -> tuple[Floats, Floats, Floats]:
    """Hits, labels and predictions, as rows by targets; 0 where the label is missing."""
    labelled = ~np.isnan(labels)
    if not labelled.all():
        labels, predictions = np.where(labelled, labels, 0), predictions * labelled
    return labels * predictions, labels, predictions


def _overlap(hits: Floats, labels: Floats, predictions: Floats) -> Floats:
    both = hits.sum(axis=1)
    either = labels.sum(axis=1) + predictions.sum(axis=1) - both
    return np.divide(both, either, out=np.ones_like(both), where=either > 0)


def _cells_of(pairs: Pairs) -> tuple[Floats, Floats, Floats]:
    return _cells(pairs.labels, pairs.predictions)


_CELL_TERMS = (
    lambda pairs: pairs.once(_cells_of)[0],
    lambda pairs: pairs.once(_cells_of)[1],
    lambda pairs: pairs.once(_cells_of)[2],
)
_FAST_F1 = Sums(
    _f1_of_rows,
    (
        one,
        lambda pairs: pairs.labels * pairs.predictions,
        lambda pairs: pairs.labels + pairs.predictions,
    ),
)
_FAST_MICRO_F1 = Sums(
    _f1_of_rows,
    (
        one,
        lambda pairs: pairs.once(_cells_of)[0].sum(axis=1),
        lambda pairs: np.add(*pairs.once(_cells_of)[1:]).sum(axis=1),
    ),
)
_FAST_JACCARD = Sums(
    lambda n, total: total / n, (one, lambda pairs: _overlap(*pairs.once(_cells_of)))
)
_share = partial(Metric, takes=YES_OR_NO, span=1)

MACRO_F1 = _share("macro_f1", "Macro-F1", f1, fast=_FAST_F1)
MICRO_F1 = _share("micro_f1", "Micro-F1", micro_f1, joint=True, fast=_FAST_MICRO_F1)
WEIGHTED_F1 = _share(
    "weighted_f1", "Weighted F1", weighted_f1, joint=True, fast=Sums(weighted_mean_f1, _CELL_TERMS)
)
METRICS = (
    _share("f1", "F1", f1, fast=_FAST_F1, free=True),
    _share("jaccard", "Jaccard", jaccard, joint=True, fast=_FAST_JACCARD),
)
