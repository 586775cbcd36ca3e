"""What a metric is: one function of labels, predictions and weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..contract.arrays import Floats
from ..contract.spec import MetricSpec
from ..resampling.draws import Resamples
from .pairs import Pairs

# What a metric takes, and a kind of track offers.
NUMBERS = "numbers"
CLASSES = "classes"  # each as its place in the track's list of classes
ORDERED_CLASSES = "ordered classes"  # likewise, from the lowest to the highest
YES_OR_NO = "yes or no"  # 1 or 0
SCORES = "scores"  # labels are 1 or 0, and a higher prediction speaks for 1
PROBABILITIES = "probabilities"  # likewise, and predictions lie from 0 to 1
CLASS_PROBABILITIES = "class probabilities"  # likewise, with one target for each class

Function = Callable[[Floats, Floats, Floats], float]


class Method(ABC):
    """A way to get a metric's score and resamples. All give what the metric's function gives."""

    @abstractmethod
    def score(self, pairs: Pairs) -> float:
        """The metric for one target, with every row counted once."""

    def tally(self, pairs: Pairs) -> Any:
        """What `scores` needs to know of one target."""
        return self.score(pairs)

    def scores(self, tallies: Sequence[Any]) -> list[float]:
        """Each target's score. A method may find all at once sooner than one by one."""
        return list(tallies)

    @abstractmethod
    def summarise(self, pairs: Pairs) -> Any:
        """What `resample` needs to know of one target. A small summary keeps memory small."""

    @abstractmethod
    def resample(self, summaries: Sequence[Any], draws: Resamples) -> Floats:
        """The metric as resamples by targets, from one summary for each target."""


@dataclass(frozen=True)
class Plainly(Method):
    """Call the function once for each resample."""

    function: Function

    def score(self, pairs: Pairs) -> float:
        return self.function(pairs.labels, pairs.predictions, np.ones(len(pairs.labels)))

    def summarise(self, pairs: Pairs) -> Pairs:
        return pairs

    def resample(self, summaries: Sequence[Pairs], draws: Resamples) -> Floats:
        resamples = (counts for block in draws.blocks() for counts in block)
        return np.array([[self._of(pairs, counts) for pairs in summaries] for counts in resamples])

    def _of(self, pairs: Pairs, counts: Floats) -> float:
        weights = counts[pairs.truth.groups].astype(np.float64)
        drawn = np.flatnonzero(weights)
        if not len(drawn):
            return np.nan
        return self.function(pairs.labels[drawn], pairs.predictions[drawn], weights[drawn])


@dataclass(frozen=True)
class Metric:
    """A metric for one target. A track's score is the plain mean over its targets.

    `function(labels, predictions, weights)` gets three float arrays of one length, and returns a
    number, or NaN where it is undefined. A weight says how often a resample drew that row.
    """

    name: str
    title: str
    function: Function
    takes: str = NUMBERS
    higher_is_better: bool = True
    span: float | None = None  # from its lowest value to its highest, if it has such ends
    in_label_units: bool = False  # the labels can move it by no more than their own range
    joint: bool = False  # it gets all targets at once, as rows by targets; a missing label is NaN
    fast: Method | None = None
    free: bool = False  # so cheap beside the others that the library adds it unasked
    variants: Sequence["Metric"] = ()  # the same idea for other things that a kind may offer

    def taking(self, offers: Sequence[str]) -> "Metric | None":
        """The variant for the first of `offers` that has one."""
        by_what_it_takes = {metric.takes: metric for metric in (*self.variants, self)}
        return next((by_what_it_takes[one] for one in offers if one in by_what_it_takes), None)

    @property
    def method(self) -> Method:
        """The fast path, or else the function itself."""
        return self.fast or Plainly(self.function)

    @property
    def spec(self) -> MetricSpec:
        """All that a site needs to know of it."""
        return MetricSpec(
            name=self.name,
            title=self.title,
            higher_is_better=self.higher_is_better,
            span=self.span,
            in_label_units=self.in_label_units,
            per_target=not self.joint,
        )
