"""How often the predicted class is right. A class is its place in the track's list."""

from functools import partial

import numpy as np

from ..contract.arrays import Floats, Ints
from .metric import CLASSES, Metric
from .pairs import Pairs
from .sums import ClassCount, ClassCounts, Sums, one
from .yes_or_no import MACRO_F1, MICRO_F1, WEIGHTED_F1, weighted_mean_f1


def uar(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """Unweighted average recall: the mean of hits / support over the classes in the labels.

    >>> uar(np.array([0.0, 0, 1]), np.array([0.0, 1, 1]), np.ones(3))
    0.75
    """
    hits, support, _ = _counts(labels, predictions, weights)
    return float(_mean_recall(hits, support))


def accuracy(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The share of items whose class is right.

    >>> accuracy(np.array([0.0, 1]), np.array([0.0, 0]), np.array([3.0, 1]))
    0.75
    """
    return float(np.average(labels == predictions, weights=weights))


def macro_f1(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean of 2 hits / (support + predicted) over the classes in the labels.

    >>> round(macro_f1(np.array([0.0, 0, 1]), np.array([0.0, 1, 1]), np.ones(3)), 4)
    0.6667
    """
    return float(_mean_f1(*_counts(labels, predictions, weights)))


def weighted_f1(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean of the classes' F1, each weighted by its support.

    >>> round(weighted_f1(np.array([0.0, 0, 0, 1]), np.array([0.0, 0, 1, 1]), np.ones(4)), 4)
    0.7667
    """
    return float(weighted_mean_f1(*_counts(labels, predictions, weights)))


def _counts(labels: Floats, predictions: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each class: the hits, the support and how often it was predicted."""
    truth, guess = labels.astype(np.intp), predictions.astype(np.intp)
    size = max(truth.max(), guess.max()) + 1

    def count(classes: Ints, weights: Floats) -> Floats:
        return np.bincount(classes, weights, size).astype(np.float64)

    return count(truth, weights * (truth == guess)), count(truth, weights), count(guess, weights)


def _mean_over_present_classes(shares: Floats, of: Floats, support: Floats) -> Floats:
    present = support > 0
    ratios = np.divide(shares, of, out=np.zeros_like(shares), where=present)
    return ratios.sum(axis=-1) / present.sum(axis=-1)


def _mean_recall(hits: Floats, support: Floats) -> Floats:
    return _mean_over_present_classes(hits, support, support)


def _mean_f1(hits: Floats, support: Floats, predicted: Floats) -> Floats:
    return _mean_over_present_classes(2 * hits, support + predicted, support)


def _hits(pairs: Pairs) -> ClassCount:
    rows = np.flatnonzero(pairs.labels == pairs.predictions)
    return ClassCount(pairs.truth, rows, pairs.labels[rows])


def _support(pairs: Pairs) -> ClassCount:
    return ClassCount(pairs.truth, slice(None), pairs.labels)


def _predicted(pairs: Pairs) -> ClassCount:
    return ClassCount(pairs.truth, slice(None), pairs.predictions)


def _is_hit(pairs: Pairs) -> Floats:
    return (pairs.labels == pairs.predictions).astype(np.float64)


_FAST_UAR = ClassCounts(_mean_recall, (_hits, _support))
_FAST_ACCURACY = Sums(lambda n, hits: hits / n, (one, _is_hit))
_FAST_MACRO_F1 = ClassCounts(_mean_f1, (_hits, _support, _predicted))

_FAST_WEIGHTED_F1 = ClassCounts(weighted_mean_f1, (_hits, _support, _predicted))
_share = partial(Metric, takes=CLASSES, span=1)

METRICS = (
    _share("uar", "UAR", uar, fast=_FAST_UAR, free=True),
    _share("accuracy", "Accuracy", accuracy, fast=_FAST_ACCURACY, free=True),
    _share("macro_f1", "Macro-F1", macro_f1, fast=_FAST_MACRO_F1, free=True, variants=[MACRO_F1]),
    _share(
        "weighted_f1", "Weighted F1", weighted_f1, fast=_FAST_WEIGHTED_F1, variants=[WEIGHTED_F1]
    ),
    # With one class per item, every miss is also a false alarm, so this is the accuracy.
    _share("micro_f1", "Micro-F1", accuracy, fast=_FAST_ACCURACY, variants=[MICRO_F1]),
)
