"""How far predicted numbers lie from the labels."""

from functools import partial

import numpy as np

from ..contract.arrays import Floats
from .metric import Metric
from .moments import centred, centred_label, centred_labels, squared_label, unit_of, variance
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


def mse(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The mean squared error.

    >>> mse(np.array([0.0, 0]), np.array([1.0, 3]), np.ones(2))
    5.0
    """
    return float(np.average((predictions - labels) ** 2, weights=weights))


def r2(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The share of variance explained, 1 - MSE / var y. It is undefined for constant labels.

    >>> r2(np.array([0.0, 2, 4]), np.array([1.0, 2, 3]), np.ones(3))
    0.75
    """
    y = centred(labels)
    spread = variance(weights.sum(), weights @ y.values, weights @ y.values**2)
    return float(_explained(rmse(labels, predictions, weights) / y.unit, spread))


def _explained(root_error: Floats | float, spread: Floats) -> Floats:
    return 1 - np.square(root_error) / np.where(spread > 0, spread, np.nan)


def _absolute_error(pairs: Pairs) -> Floats:
    errors = pairs.predictions - pairs.labels
    return np.abs(errors, out=errors)


def _unit(pairs: Pairs) -> float:
    return unit_of(pairs.once(_absolute_error))


def _squared_error(pairs: Pairs) -> Floats:
    errors, unit = pairs.once(_absolute_error), pairs.once(_unit)
    return np.square(errors if unit == 1 else errors / unit)


_FAST_RMSE = Sums(lambda n, total, unit: np.sqrt(total / n) * unit, (one, _squared_error), [_unit])
_FAST_MAE = Sums(lambda n, total: total / n, (one, lambda pairs: pairs.once(_absolute_error)))

_FAST_MSE = Sums(lambda n, total, unit: total / n * unit**2, (one, _squared_error), [_unit])
_FAST_R2 = Sums(
    lambda n, total, y, yy, unit: _explained(np.sqrt(total / n) * unit, variance(n, y, yy)),
    (one, _squared_error, centred_label, squared_label),
    [lambda pairs: pairs.once(_unit) / pairs.truth.once(centred_labels).unit],
)
_error = partial(Metric, higher_is_better=False)

METRICS = (
    _error("rmse", "RMSE", rmse, in_label_units=True, fast=_FAST_RMSE, free=True),
    _error("mae", "MAE", mae, in_label_units=True, fast=_FAST_MAE, free=True),
    _error("mse", "MSE", mse, fast=_FAST_MSE),
    Metric("r2", "R²", r2, fast=_FAST_R2),
)
