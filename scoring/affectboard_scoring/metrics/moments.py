"""Means, variances and covariances that keep their digits at any offset and scale."""

from typing import NamedTuple

import numpy as np

from ..contract.arrays import Floats
from .pairs import Truth
from .sums import OfLabels

_SMALLEST_VARIANCE = 1e-290  # below this, the squares that it is made of have lost their digits
_SAMPLE = 100  # values, at most, whose median is the centre


class Centred(NamedTuple):
    """Values that are shifted and scaled, so that their squares lose no digits."""

    values: Floats  # less `centre`, and measured in `unit`
    centre: float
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
        variances = variance(n, x, xx), variance(n, y, yy)
        return cls(xy / n - x_mean * y_mean, *variances, x_mean, y_mean)

    @property
    def has_constant(self) -> Floats:
        return (self.x_variance == 0) | (self.y_variance == 0)


def unit_of(values: Floats) -> float:
    """1, unless the squares of these values would vanish or overflow."""
    first = values[:1000]  # readers refuse values so large that one alone could overflow
    if 1e-200 < first @ first < 1e200 or 1e-200 < values @ values < 1e200:
        return 1.0
    return float(np.abs(values).max(initial=0)) or 1.0


def centred(values: Floats) -> Centred:
    """Subtracting a typical value first means that a large offset costs no precision.

    The mean would not do: one outlier drags it far from the resamples that lack the outlier.
    """
    sample = np.sort(values[:: len(values) // _SAMPLE + 1])
    centre = float(sample[len(sample) // 2])
    deviations = values - centre
    unit = unit_of(deviations)
    if unit != 1:
        deviations /= unit
    return Centred(deviations, centre, unit)


def weighted_moments(x: Floats, y: Floats, weights: Floats) -> Moments:
    """The moments of `x` and `y`, with each row counted as often as its weight says."""
    terms = (x, y, x * x, y * y, x * y)
    return Moments.from_sums(weights.sum(), *(weights @ term for term in terms))


def variance(n: Floats, total: Floats, squares: Floats) -> Floats:
    """From the sums of values that were centred."""
    mean_square = squares / n
    left = mean_square - (total / n) ** 2
    # What is left of a constant after the subtraction is rounding error.
    return np.where(left <= 1e-13 * mean_square + _SMALLEST_VARIANCE, 0.0, left)


def centred_labels(truth: Truth) -> Centred:
    """For `Truth.once`."""
    return centred(truth.labels)


# Terms: each label less their centre, and the square of that.
centred_label = OfLabels(lambda truth: truth.once(centred_labels).values)
squared_label = OfLabels(lambda truth: truth.once(centred_labels).values ** 2)
