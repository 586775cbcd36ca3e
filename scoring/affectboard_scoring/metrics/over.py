"""Any metric, averaged over the values of an item column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..contract.arrays import Floats, Ints
from ..resampling.draws import Excerpt, Resamples
from .metric import Method
from .pairs import Pairs, Truth


class _Subset(NamedTuple):
    """The rows of one value. It knows only its own groups, so many values cost no more than few."""

    rows: Ints
    truth: Truth
    groups: Ints  # their numbers in the whole


class _Summary(NamedTuple):
    """Of one target. It has either the totals or the subsets."""

    totals: Floats | None  # for each group, the sum of its values' scores, and their number
    subsets: list[tuple[Ints, Any]]  # for each value, its groups and the inner method's summary


@dataclass(frozen=True, eq=False)
class Over(Method):
    """The plain mean of the metric on the rows of each value, such as each language."""

    inner: Method
    column: str

    def score(self, pairs: Pairs) -> float:
        return float(np.mean(pairs.once(self._scores)))

    def summarise(self, pairs: Pairs) -> _Summary:
        """Values that each lie in one group, such as recordings, are drawn with their groups."""
        groups = [subset.groups for subset in pairs.truth.once(_subsets, self.column)]
        if any(len(own) > 1 for own in groups):
            inner = map(self.inner.summarise, pairs.once(self._pairs))
            return _Summary(None, list(zip(groups, inner, strict=True)))
        totals = np.zeros((pairs.truth.group_count, 2))
        for (group,), score in zip(groups, pairs.once(self._scores), strict=True):
            totals[group] += score, 1
        return _Summary(totals, [])

    def resample(self, summaries: Sequence[_Summary], draws: Resamples) -> Floats:
        means = [[self._means(one, batch) for one in summaries] for batch in draws.batches()]
        return np.concatenate(means, axis=1).T

    def _means(self, summary: _Summary, batch: Ints) -> Floats:
        if summary.totals is not None:
            present = np.flatnonzero(summary.totals[:, 1])
            total, count = Excerpt(batch, present).add_up(summary.totals[present])[0].T
            return total / count
        total, count = np.zeros((2, len(batch)))
        for groups, inner in summary.subsets:
            scores = self.inner.resample([inner], Excerpt(batch, groups))[:, 0]
            # A value that a resample lacks, or leaves undefined, drops out of its mean.
            defined = np.isfinite(scores)
            total += np.where(defined, scores, 0)
            count += defined
        return total / count

    def _pairs(self, pairs: Pairs) -> list[Pairs]:
        subsets = pairs.truth.once(_subsets, self.column)
        return [Pairs(subset.truth, pairs.predictions[subset.rows]) for subset in subsets]

    def _scores(self, pairs: Pairs) -> list[float]:
        return [self.inner.score(subset) for subset in pairs.once(self._pairs)]


def _subsets(truth: Truth, column: str) -> list[_Subset]:
    codes = truth.columns[column]
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return [_Subset(rows, *truth.only(rows).compact()) for rows in np.split(order, starts)[1:]]
