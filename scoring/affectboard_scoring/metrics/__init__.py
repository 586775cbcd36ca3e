"""The metrics. Another package adds one through the entry points `affectboard.metrics`."""

from ..contract.registry import Registry
from . import classes, correlations, detection, errors, probabilities, rank_correlations, yes_or_no
from .metric import (
    CLASS_PROBABILITIES,
    CLASSES,
    NUMBERS,
    ORDERED_CLASSES,
    PROBABILITIES,
    SCORES,
    YES_OR_NO,
    Metric,
)
from .sums import Sums

_MODULES = (correlations, errors, rank_correlations, classes, yes_or_no, detection, probabilities)
METRICS: Registry[Metric] = Registry(
    "affectboard.metrics", Metric, [metric for module in _MODULES for metric in module.METRICS]
)

__all__ = [
    "CLASSES",
    "CLASS_PROBABILITIES",
    "METRICS",
    "NUMBERS",
    "ORDERED_CLASSES",
    "PROBABILITIES",
    "SCORES",
    "YES_OR_NO",
    "Metric",
    "Sums",
]
