"""A metric that no sum over the items can give."""

import numpy as np

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.metrics import NUMBERS, Metric


def median_error(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The absolute error that half of the items stay within.

    >>> median_error(np.zeros(3), np.array([1.0, -2, 9]), np.ones(3))
    2.0
    """
    errors = np.abs(predictions - labels)
    return float(np.quantile(errors, 0.5, weights=weights, method="inverted_cdf"))


METRIC = Metric(
    name="median_error",
    title="Median error",
    function=median_error,
    takes=NUMBERS,
    higher_is_better=False,
    in_label_units=True,
)
