"""How far predicted numbers lie from the labels. Lower is better."""

import numpy as np

from ..contract.arrays import Floats
from .metric import Metric
from .moments import unit_of
from .pairs import Pairs
from .sums import Sums, one


def rmse(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The root of the mean squared error.

    >>> rmse(np.array([0.0, 0]), np.array([1.0, 7]), np.ones(2))
    5.0
    """
    errors = predictions - labels
    unit = unit_of(errors)
    return float(np.sqrt(np.average((errors / unit) ** 2, weights=weights)) * unit)


def mae(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean absolute error.

    >>> mae(np.array([0.0, 0]), np.array([1.0, -5]), np.array([3.0, 1]))
    2.0
    """
    return float(np.average(np.abs(predictions - labels), weights=weights))


def _absolute_error(pairs: Pairs) -> Floats:
    errors = pairs.predictions - pairs.labels
    return np.abs(errors, out=errors)


def _unit(pairs: Pairs) -> float:
    return unit_of(pairs.once(_absolute_error))


def _squared_error(pairs: Pairs) -> Floats:
    errors = pairs.once(_absolute_error) / pairs.once(_unit)
    return np.square(errors, out=errors)


_FAST_RMSE = Sums(lambda n, total, unit: np.sqrt(total / n) * unit, (one, _squared_error), [_unit])
_FAST_MAE = Sums(lambda n, total: total / n, (one, _absolute_error))

METRICS = (
    Metric("rmse", "RMSE", rmse, higher_is_better=False, fast=_FAST_RMSE, free=True),
    Metric("mae", "MAE", mae, higher_is_better=False, fast=_FAST_MAE, free=True),
)
