"""Any metric, on one row for each value of an item column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..contract.arrays import Floats
from ..resampling.draws import Resamples
from .metric import (
    CLASS_PROBABILITIES,
    CLASSES,
    NUMBERS,
    ORDERED_CLASSES,
    YES_OR_NO,
    Method,
    Metric,
)
from .pairs import Pairs, Truth

Pool = Callable[[Floats], Floats]  # from a weight for each row to one row for each value


@dataclass(frozen=True, eq=False)
class MeanBy(Method):
    """The metric on one row for each value, such as each system's mean rating.

    Numbers and scores are averaged. A class or a yes is the commonest, and the first of equals.
    """

    metric: Metric
    column: str

    def score(self, pairs: Pairs) -> float:
        return self.metric.method.score(pairs.once(self._pooled))

    def summarise(self, pairs: Pairs) -> Pairs:
        return pairs

    def resample(self, summaries: Sequence[Pairs], draws: Resamples) -> Floats:
        return np.stack([self._resamples(pairs, draws) for pairs in summaries], axis=1)

    def _resamples(self, pairs: Pairs, draws: Resamples) -> Floats:
        values, method = pairs.truth.once(_Values, self.column), self.metric.method
        if values.each_in_one_group:  # then the means never change, and are drawn with their groups
            return method.resample([method.summarise(pairs.once(self._pooled))], draws)[:, 0]
        labels, predictions = pairs.once(self._pools)

        def score(counts: Floats) -> float:
            weights = counts.take(values.groups)
            drawn = np.flatnonzero(np.add.reduceat(weights, values.starts))
            if not len(drawn):
                return np.nan
            pooled = labels(weights)[drawn], predictions(weights)[drawn]
            return self.metric.function(*pooled, np.ones(len(drawn)))

        return np.array([score(row) for block in draws.blocks() for row in block.astype(float)])

    def _pooled(self, pairs: Pairs) -> Pairs:
        """One row for each value, in the group of its first row."""
        truth, values = pairs.truth, pairs.truth.once(_Values, self.column)
        groups = values.groups[values.starts]
        order = np.argsort(groups, kind="stable")
        weights = np.ones(len(values.rows))
        labels, predictions = (pool(weights)[order] for pool in pairs.once(self._pools))
        pooled = Truth(labels, groups[order], truth.group_count, truth.class_count)
        return Pairs(pooled, predictions)

    def _pools(self, pairs: Pairs) -> tuple[Pool, Pool]:
        """Of the labels, and of the predictions."""
        values, takes = pairs.truth.once(_Values, self.column), self.metric.takes
        labels, predictions = pairs.labels[values.rows], pairs.predictions[values.rows]
        of_labels = values.mean if takes == NUMBERS else values.vote
        are_classes = takes in (CLASSES, ORDERED_CLASSES, YES_OR_NO)
        of_predictions = values.vote if are_classes else values.mean
        if takes == CLASS_PROBABILITIES:  # one class must win, even without a majority
            winner, classes = values.vote(labels.argmax(axis=1)), np.arange(labels.shape[1])
            return (
                lambda weights: (winner(weights)[:, None] == classes).astype(np.float64),
                _by_target(of_predictions, predictions),
            )
        if labels.ndim == 1:
            return of_labels(labels), of_predictions(predictions)
        of_all = _by_target(of_predictions, np.where(np.isnan(labels), np.nan, predictions))
        return _by_target(of_labels, labels), lambda weights: np.nan_to_num(of_all(weights))


def _by_target(make_pool: Callable[[Floats], Pool], cells: Floats) -> Pool:
    pools = [make_pool(column) for column in cells.T]
    return lambda weights: np.stack([pool(weights) for pool in pools], axis=1)


class _Values:
    """The rows, sorted by their value in a column. Cells and weights are given in that order."""

    def __init__(self, truth: Truth, column: str) -> None:
        self.rows = np.argsort(truth.columns[column], kind="stable")
        self.groups = truth.groups[self.rows]
        is_first = np.diff(truth.columns[column][self.rows], prepend=-1) != 0
        self.starts, self._codes = np.flatnonzero(is_first), is_first.cumsum() - 1
        self.each_in_one_group = bool((self.groups[self.starts][self._codes] == self.groups).all())

    def mean(self, cells: Floats) -> Pool:
        """NaN for a value that has no cell."""
        known, numbers = (~np.isnan(cells)).astype(np.float64), np.nan_to_num(cells)
        lowest, highest = np.fmin.reduceat(cells, self.starts), np.fmax.reduceat(cells, self.starts)

        def pool(weights: Floats) -> Floats:
            total, count = (np.add.reduceat(weights * one, self.starts) for one in (numbers, known))
            # A constant must stay one, or its rounding errors would be ranked.
            return np.clip(total / count, lowest, highest)

        return pool

    def vote(self, cells: Floats) -> Pool:
        """Likewise. Only the classes that occur with a value are counted for it."""
        known, classes = ~np.isnan(cells), np.nan_to_num(cells).astype(np.intp)
        size = int(classes.max()) + 1
        choices, choice_of_row = np.unique(self._codes * size + classes, return_inverse=True)
        owners, chosen = np.divmod(choices, size)
        starts = np.flatnonzero(np.diff(owners, prepend=-1))

        def pool(weights: Floats) -> Floats:
            votes = np.bincount(choice_of_row, weights * known)
            most = np.maximum.reduceat(votes, starts)
            winners = np.minimum.reduceat(np.where(votes == most[owners], chosen, size), starts)
            return np.where(most > 0, winners, np.nan)

        return pool
