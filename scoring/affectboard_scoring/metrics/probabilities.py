"""How well predicted probabilities fit the labels."""

from functools import partial

import numpy as np

from ..contract.arrays import Floats
from .metric import CLASS_PROBABILITIES, PROBABILITIES, Metric
from .sums import Sums, one

_SMALLEST = float(np.finfo(np.float64).eps)  # so that one certain error costs 36, not infinity


def log_loss(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean of -ln p, where p is the probability given to the true answer.

    >>> round(log_loss(np.array([1.0, 0]), np.array([0.5, 0.5]), np.ones(2)), 4)
    0.6931
    """
    return float(np.average(_surprise(labels, predictions), weights=weights))


def _surprise(labels: Floats, predictions: Floats) -> Floats:
    if labels.ndim == 1:
        return _surprise_at(np.where(labels == 1, predictions, 1 - predictions))
    # One column for each class. A row may miss a sum of 1 by rounding, and must not gain by that.
    return _surprise_at((labels * predictions).sum(axis=1) / predictions.sum(axis=1))


def _surprise_at(probabilities: Floats) -> Floats:
    return -np.log(np.clip(probabilities, _SMALLEST, 1 - _SMALLEST))


_FAST = Sums(
    lambda n, total: total / n, (one, lambda pairs: _surprise(pairs.labels, pairs.predictions))
)
_log_loss = partial(
    Metric, "log_loss", "Log loss", log_loss, higher_is_better=False, span=37, fast=_FAST
)

METRICS = (_log_loss(PROBABILITIES, variants=[_log_loss(CLASS_PROBABILITIES, joint=True)]),)
