"""The metrics. Another package adds one through the entry points `affectboard.metrics`."""

from ..contract.registry import Registry
from . import classes, correlations, errors
from .metric import CLASSES, NUMBERS, Metric
from .sums import Sums

METRICS: Registry[Metric] = Registry(
    "affectboard.metrics", Metric, [*correlations.METRICS, *errors.METRICS, *classes.METRICS]
)

__all__ = ["CLASSES", "METRICS", "NUMBERS", "Metric", "Sums"]
