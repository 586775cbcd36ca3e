"""Any metric, averaged over an item column's values, or on the means for each value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..contract.arrays import Floats, Ints
from ..resampling.draws import RESAMPLES, Draws
from .metric import CLASSES, NUMBERS, ORDERED_CLASSES, YES_OR_NO, Method, Metric
from .pairs import Pairs, Truth


def _subsets(truth: Truth, column: str) -> list[tuple[Ints, Truth]]:
    codes = truth.columns[column]
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return [(rows, truth.only(rows)) for rows in np.split(order, starts)[1:]]


def _within_one_group(truth: Truth) -> bool:
    return bool(truth.groups[0] == truth.groups[-1])


@dataclass(frozen=True, eq=False)
class Over(Method):
    """The plain mean of the metric on the rows of each value, such as each language."""

    inner: Method
    column: str

    def score(self, pairs: Pairs) -> float:
        return float(np.mean(pairs.once(self._scores)))

    def summarise(self, pairs: Pairs) -> tuple[Floats, list[Any]]:
        """A value that lies in one group, such as a recording, is drawn whole with that group."""
        subsets = self._pairs(pairs)
        whole = np.zeros((pairs.truth.group_count, 2))
        if not all(_within_one_group(subset.truth) for subset in subsets):
            return whole, [self.inner.summarise(subset) for subset in subsets]
        for subset, score in zip(subsets, pairs.once(self._scores), strict=True):
            whole[subset.truth.groups[0]] += score, 1
        return whole, []

    def resample(self, summaries: Sequence[tuple[Floats, list[Any]]], draws: Draws) -> Floats:
        drawn = draws.add_up(np.concatenate([whole for whole, _ in summaries], axis=1))
        means = drawn[:, 0::2] / drawn[:, 1::2]
        for target, (_, parts) in enumerate(summaries):
            if parts:  # a value that a resample lacks, or leaves undefined, drops out of its mean
                values = self.inner.resample(parts, draws)
                means[:, target] = np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1)
        return means

    def _pairs(self, pairs: Pairs) -> list[Pairs]:
        subsets = pairs.truth.once(_subsets, self.column)
        return [Pairs(truth, pairs.predictions[rows]) for rows, truth in subsets]

    def _scores(self, pairs: Pairs) -> list[float]:
        return [self.inner.score(subset) for subset in self._pairs(pairs)]


@dataclass(frozen=True, eq=False)
class MeanBy(Method):
    """The metric on one row for each value, such as each system's mean rating.

    Numbers and scores are averaged. A class or a yes is the commonest, and the first of equals.
    """

    metric: Metric
    column: str

    def score(self, pairs: Pairs) -> float:
        pooled, _ = self._pooled(pairs)
        return self.metric.method.score(pooled)

    def summarise(self, pairs: Pairs) -> Pairs:
        return pairs

    def resample(self, summaries: Sequence[Pairs], draws: Draws) -> Floats:
        return np.stack([self._resamples(pairs, draws) for pairs in summaries], axis=1)

    def _resamples(self, pairs: Pairs, draws: Draws) -> Floats:
        method, groups = self.metric.method, pairs.truth.groups
        pooled, in_one_group = self._pooled(pairs)
        if in_one_group:  # then the means never change, and are drawn with their groups
            return method.resample([method.summarise(pooled)], draws)[:, 0]
        scores = np.full(RESAMPLES, np.nan)
        for place, counts in enumerate(counts for block in draws.blocks() for counts in block):
            if (weights := counts[groups].astype(np.float64)).any():
                labels, predictions = self._means(pairs, weights)
                scores[place] = self.metric.function(labels, predictions, np.ones(len(labels)))
        return scores

    def _pooled(self, pairs: Pairs) -> tuple[Pairs, bool]:
        """One row for each value, and whether each value lies in one group."""
        truth = pairs.truth
        codes, first_rows = truth.once(_values, self.column)
        labels, predictions = self._means(pairs, np.ones(len(codes)))
        groups = truth.groups[first_rows]
        order = np.argsort(groups, kind="stable")
        pooled = Truth(labels[order], groups[order], truth.group_count, truth.class_count)
        return Pairs(pooled, predictions[order]), bool((groups[codes] == truth.groups).all())

    def _means(self, pairs: Pairs, weights: Floats) -> tuple[Floats, Floats]:
        codes, _ = pairs.truth.once(_values, self.column)
        drawn = np.bincount(codes, weights) > 0
        guesses_are_classes = self.metric.takes in (CLASSES, ORDERED_CLASSES, YES_OR_NO)
        labels = _pool(pairs.labels, codes, weights, vote=self.metric.takes != NUMBERS)
        predictions = _pool(pairs.predictions, codes, weights, vote=guesses_are_classes)
        return labels[drawn], predictions[drawn]


def _values(truth: Truth, column: str) -> tuple[Ints, Ints]:
    """Each row's value, numbered from 0; and each value's first row."""
    _, first_rows, codes = np.unique(truth.columns[column], return_index=True, return_inverse=True)
    return codes, first_rows


def _pool(values: Floats, codes: Ints, weights: Floats, vote: bool) -> Floats:
    if values.ndim == 2:
        return np.stack([_pool(column, codes, weights, vote) for column in values.T], axis=1)
    known = ~np.isnan(values)
    values, weights = np.where(known, values, 0), weights * known
    totals = np.bincount(codes, weights)
    if not vote:
        return np.bincount(codes, weights * values) / totals
    classes = int(values.max()) + 1
    votes = np.bincount(codes * classes + values.astype(np.intp), weights, len(totals) * classes)
    return np.where(totals > 0, votes.reshape(-1, classes).argmax(axis=1), np.nan)
