"""How well predicted numbers follow the labels."""

import numpy as np

from ..contract.arrays import Floats
from .metric import ORDERED_CLASSES, Metric
from .moments import (
    Centred,
    Moments,
    centred,
    centred_label,
    centred_labels,
    squared_label,
    weighted_moments,
)
from .pairs import Pairs
from .sums import Sums, one


def ccc(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """Lin's concordance, 2 cov / (var x + var y + (mean x - mean y)²). A constant scores 0.

    >>> round(ccc(np.array([1.0, 2, 3]), np.array([2.0, 3, 4]), np.ones(3)), 4)
    0.5714
    """
    x, y = centred(predictions), centred(labels)
    moments = weighted_moments(x.values, y.values, weights)
    return float(_concordance(moments, x.unit, y.unit, x.centre - y.centre))


def pcc(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """Pearson's correlation, cov / sqrt(var x var y). It is undefined for a constant.

    >>> round(pcc(np.array([1.0, 2, 3]), np.array([1.0, 3, 2]), np.ones(3)), 4)
    0.5
    """
    x, y = centred(predictions), centred(labels)
    return float(_correlation(weighted_moments(x.values, y.values, weights)))


def kappa(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """Cohen's kappa with quadratic weights, which is the concordance of the classes' places.

    >>> round(kappa(np.array([0.0, 1, 2]), np.array([0.0, 2, 2]), np.ones(3)), 4)
    0.8
    """
    return ccc(labels, predictions, weights)


def _concordance(
    moments: Moments, x_unit: Floats | float, y_unit: Floats | float, offset: Floats | float
) -> Floats:
    unit = np.maximum(x_unit, y_unit)
    x_unit, y_unit = x_unit / unit, y_unit / unit
    gap = moments.x_mean * x_unit - moments.y_mean * y_unit + offset / unit
    spread = moments.x_variance * x_unit**2 + moments.y_variance * y_unit**2
    value = 2 * moments.covariance * x_unit * y_unit / (spread + gap * gap)
    return np.where(moments.has_constant, 0.0, np.clip(value, -1, 1))


def _correlation(moments: Moments) -> Floats:
    value = moments.covariance / (np.sqrt(moments.x_variance) * np.sqrt(moments.y_variance))
    return np.where(moments.has_constant, np.nan, np.clip(value, -1, 1))


# The fast path: x is the prediction and y the label, each less its centre.


def _centred_predictions(pairs: Pairs) -> Centred:
    return centred(pairs.predictions)


def _x(pairs: Pairs) -> Floats:
    return pairs.once(_centred_predictions).values


_MOMENT_TERMS = (
    one,
    _x,
    centred_label,
    lambda pairs: _x(pairs) ** 2,
    squared_label,
    lambda pairs: _x(pairs) * centred_label(pairs),
)
_UNITS_AND_OFFSET = (
    lambda pairs: pairs.once(_centred_predictions).unit,
    lambda pairs: pairs.truth.once(centred_labels).unit,
    lambda pairs: pairs.once(_centred_predictions).centre - pairs.truth.once(centred_labels).centre,
)
_FAST_CCC = Sums(
    lambda *given: _concordance(Moments.from_sums(*given[:6]), *given[6:]),
    _MOMENT_TERMS,
    _UNITS_AND_OFFSET,
)
_FAST_PCC = Sums(lambda *sums: _correlation(Moments.from_sums(*sums)), _MOMENT_TERMS)

METRICS = (
    Metric("ccc", "CCC", ccc, span=2, fast=_FAST_CCC, free=True),
    Metric("pcc", "PCC", pcc, span=2, fast=_FAST_PCC, free=True),
    Metric("kappa", "Kappa", kappa, ORDERED_CLASSES, span=2, fast=_FAST_CCC),
)
