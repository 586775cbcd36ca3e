"""Means, variances and covariances that keep their digits at any offset and scale."""

from typing import NamedTuple

import numpy as np

from ..contract.arrays import Floats

_SMALLEST_VARIANCE = 1e-290  # below this, the squares that it is made of have lost their digits


class Centred(NamedTuple):
    values: Floats  # less their mean, and measured in `unit`
    mean: float
    unit: float


class Moments(NamedTuple):
    """Population moments of predictions x and labels y, each in its own unit."""

    covariance: Floats
    x_variance: Floats
    y_variance: Floats
    x_mean: Floats
    y_mean: Floats

    @classmethod
    def from_sums(
        cls, n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats
    ) -> "Moments":
        x_mean, y_mean = x / n, y / n
        variances = _variance(xx / n, x_mean), _variance(yy / n, y_mean)
        return cls(xy / n - x_mean * y_mean, *variances, x_mean, y_mean)

    @property
    def has_constant(self) -> Floats:
        return (self.x_variance == 0) | (self.y_variance == 0)


def unit_of(values: Floats) -> float:
    """1, unless the squares of these values would vanish or overflow."""
    if 1e-200 < values @ values < 1e200:
        return 1.0
    return float(np.abs(values).max(initial=0)) or 1.0


def centred(values: Floats, weights: Floats | None = None) -> Centred:
    """Subtracting the mean first means that a large offset costs no precision."""
    total = values.sum() if weights is None else weights @ values
    mean = float(total / (len(values) if weights is None else weights.sum()))
    deviations = values - mean
    unit = unit_of(deviations)
    if unit != 1:
        deviations /= unit
    return Centred(deviations, mean, unit)


def weighted_moments(x: Floats, y: Floats, weights: Floats) -> Moments:
    terms = (x, y, x * x, y * y, x * y)
    return Moments.from_sums(weights.sum(), *(weights @ term for term in terms))


def _variance(mean_square: Floats, mean: Floats) -> Floats:
    # What is left of a constant after the subtraction is rounding error.
    variance = mean_square - mean * mean
    return np.where(variance <= 1e-13 * mean_square + _SMALLEST_VARIANCE, 0.0, variance)
