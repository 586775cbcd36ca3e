"""Every metric, as a function of sums.

Sums add up over speakers, so one formula serves the score and each of its resamples. For numbers,
`x` is the prediction and `y` the label, each less its own overall mean, and `gap` is the difference
of those two means. Errors and `gap` are measured in `unit`, which is 1 unless the values are tiny
or huge; `x` and `y` are measured in `x_unit` and `y_unit` times that. For classes there is one
count per class. All arithmetic is in float64.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .contract.arrays import Floats, Sums

_SMALLEST_VARIANCE = 1e-290  # below this, the squares that it is made of have lost their digits


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    formula: Callable[[Sums], Floats]
    needs: tuple[str, ...]
    higher_is_better: bool = True

    @property
    def sign(self) -> int:
        """Times this, a higher value is better."""
        return 1 if self.higher_is_better else -1

    def per_target(self, sums: Sums) -> Floats:
        """NaN where the metric is undefined."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.formula(sums)


def _moments(sums: Sums) -> tuple[Floats, Floats, Floats, Floats]:
    """Population covariance, the two variances, and the difference of the means."""
    mean_x, mean_y = sums["x"] / sums["n"], sums["y"] / sums["n"]
    return (
        sums["xy"] / sums["n"] - mean_x * mean_y,
        _variance(sums["xx"] / sums["n"], mean_x),
        _variance(sums["yy"] / sums["n"], mean_y),
        mean_x * sums["x_unit"] - mean_y * sums["y_unit"] + sums["gap"],
    )


def _variance(mean_square: Floats, mean: Floats) -> Floats:
    # What is left of a constant after the subtraction is rounding error.
    variance = mean_square - mean * mean
    return np.where(variance <= 1e-13 * mean_square + _SMALLEST_VARIANCE, 0.0, variance)


def ccc(sums: Sums) -> Floats:
    """Lin's concordance: 2 cov / (var_x + var_y + (mean_x - mean_y)^2). A constant scores 0."""
    covariance, var_x, var_y, gap = _moments(sums)
    x_unit, y_unit = sums["x_unit"], sums["y_unit"]
    spread = var_x * x_unit**2 + var_y * y_unit**2 + gap * gap
    concordance = np.clip(2 * covariance * x_unit * y_unit / spread, -1, 1)
    return np.where((var_x == 0) | (var_y == 0), 0.0, concordance)


def pcc(sums: Sums) -> Floats:
    """Pearson's correlation: cov / sqrt(var_x var_y). Undefined for a constant."""
    covariance, var_x, var_y, _ = _moments(sums)
    correlation = np.clip(covariance / (np.sqrt(var_x) * np.sqrt(var_y)), -1, 1)
    return np.where((var_x == 0) | (var_y == 0), np.nan, correlation)


def rmse(sums: Sums) -> Floats:
    """The root of the mean squared error."""
    return np.sqrt(sums["squared_error"] / sums["n"]) * sums["unit"]


def mae(sums: Sums) -> Floats:
    """The mean absolute error."""
    return sums["absolute_error"] / sums["n"] * sums["unit"]


def _mean_over_present_classes(per_class: Floats, sums: Sums) -> Floats:
    present = sums["support"] > 0
    mean: Floats = np.where(present, per_class, 0).sum(-1, keepdims=True) / present.sum(
        -1, keepdims=True
    )
    return mean


def uar(sums: Sums) -> Floats:
    """The mean of hits / support over the classes present in the labels."""
    return _mean_over_present_classes(sums["hits"] / sums["support"], sums)


def accuracy(sums: Sums) -> Floats:
    """The share of items whose class is right."""
    share: Floats = sums["hits"].sum(-1, keepdims=True) / sums["support"].sum(-1, keepdims=True)
    return share


def macro_f1(sums: Sums) -> Floats:
    """The mean of 2 hits / (support + predicted) over the classes present in the labels."""
    return _mean_over_present_classes(
        2 * sums["hits"] / (sums["support"] + sums["predicted"]), sums
    )


_MOMENTS = ("n", "x", "y", "xx", "yy", "xy")
FOR_NUMBERS = (
    Metric("ccc", "CCC", ccc, _MOMENTS),
    Metric("pcc", "PCC", pcc, _MOMENTS),
    Metric("rmse", "RMSE", rmse, ("n", "squared_error"), higher_is_better=False),
    Metric("mae", "MAE", mae, ("n", "absolute_error"), higher_is_better=False),
)
FOR_CLASSES = (
    Metric("uar", "UAR", uar, ("hits", "support")),
    Metric("accuracy", "Accuracy", accuracy, ("hits", "support")),
    Metric("macro_f1", "Macro-F1", macro_f1, ("hits", "support", "predicted")),
)
METRICS = {metric.name: metric for metric in (*FOR_NUMBERS, *FOR_CLASSES)}
