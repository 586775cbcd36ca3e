"""From a metric as a track lists it to the code that computes it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..contract.arrays import Floats
from ..contract.problems import ChallengeError, Problem
from ..contract.spec import MetricSpec
from ..kinds.kind import Kind
from ..metrics import METRICS, Metric
from ..metrics.mean_by import MeanBy
from ..metrics.metric import Method
from ..metrics.over import Over

EACH_ITEM = "*"  # in place of a column's name: the items themselves, such as recordings


class View(NamedTuple):
    """How a metric sees a track's values."""

    part: str
    takes: str
    joint: bool

    def columns(self, kind: Kind[Any], values: Floats, labels: bool) -> Sequence[Floats]:
        """Each target's values; for a joint metric, one array of rows by targets."""
        part, targets = kind.part(self.part)
        seen = part.as_taken(self.takes, values[targets], labels)
        return [np.ascontiguousarray(seen.T)] if self.joint else list(seen)

    def class_count(self, kind: Kind[Any]) -> int:
        """A yes or no counts as two classes."""
        return len(kind.part(self.part)[0].classes) or 2


class Measure(NamedTuple):
    """One metric of a track, ready to be computed."""

    name: str
    method: Method
    view: View


def metric_for(name: str, kind: Kind[Any]) -> Metric | None:
    """The registered metric of this name, in the variant that suits the kind."""
    return METRICS[name].taking(kind.offers) if name in METRICS else None


def measure_for(spec: MetricSpec, kind: Kind[Any]) -> Measure:
    """Raises `ChallengeError` for a metric whose package is gone, or that is an organizer's."""
    if spec.own is not None:
        cause = "The organizers' own scorer ranks this track, and it is not run for this"
        fix = "With the folder, `affectboard score --trust` scores any file, also --by attribute."
        raise ChallengeError(Problem("own_scorer", cause, fix))
    metric = metric_for(spec.function or spec.name, kind.part(spec.part)[0])
    if metric is None:
        cause = f"The metric {spec.function or spec.name} is not installed"
        raise ChallengeError(Problem("unknown_metric", cause, "Install the package that has it."))
    method = metric.method
    if spec.mean_by:  # this leaves nothing of a recording to score apart
        method = MeanBy(metric, spec.mean_by)
    elif kind.scores_items_apart:
        method = Over(method, EACH_ITEM)
    if spec.over:
        method = Over(method, spec.over)
    return Measure(spec.name, method, View(spec.part, metric.takes, metric.joint))


def free_metrics(kind: Kind[Any], listed: list[MetricSpec]) -> list[MetricSpec]:
    """Those of ours that cost nothing beside the listed ones, and are not among them."""
    names = {metric.name for metric in listed}
    return [
        metric.spec
        for metric in METRICS.built_in.values()
        if metric.free and metric.takes == kind.free_metrics_take and metric.name not in names
    ]
