"""Fast paths for metrics that are formulas over sums.

Sums add up over groups, so all resamples take one product of the draws with the groups' sums.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..contract.arrays import Floats, Ints
from ..resampling.draws import Resamples
from .metric import Method
from .pairs import Pairs, Truth

_MOST_DENSE_CELLS = 4_000_000


def one(pairs: Pairs) -> Floats:
    """The term whose sum is the number of rows."""
    return np.ones(len(pairs.labels))


@dataclass(frozen=True)
class Sums(Method):
    """`formula` gets the sum of each term, in their order, and then each constant.

    A term gives one number for each row, and a constant one for the whole target. The formula
    must work on arrays, since it gets all resamples and targets at once. A joint metric's terms
    may all be rows by targets instead; their sums then keep the targets as their last axis.
    """

    formula: Callable[..., Floats]
    terms: Sequence[Callable[[Pairs], Floats]]
    constants: Sequence[Callable[[Pairs], float]] = ()

    def score(self, pairs: Pairs) -> float:
        totals = [pairs.once(_total, term) for term in self.terms]
        return float(self.formula(*totals, *map(pairs.once, self.constants)))

    def summarise(self, pairs: Pairs) -> tuple[Floats, list[float]]:
        by_group = [pairs.truth.sum_by_group(pairs.once(term)) for term in self.terms]
        return np.stack(by_group, axis=1), [pairs.once(constant) for constant in self.constants]

    def resample(self, summaries: Sequence[tuple[Floats, list[float]]], draws: Resamples) -> Floats:
        by_group = np.stack([sums for sums, _ in summaries], axis=2)  # groups, terms, targets
        sums = draws.add_up(by_group.reshape(draws.groups, -1)).reshape(-1, *by_group.shape[1:])
        constants = np.array([constants for _, constants in summaries])
        return self.formula(*sums.swapaxes(0, 1), *constants.T)


def _total(pairs: Pairs, term: Callable[[Pairs], Floats]) -> Floats:
    return pairs.once(term).sum(axis=0)


class ClassCount:
    """How many of some rows fall to each group and class."""

    def __init__(self, truth: Truth, rows: Ints | slice, classes: Floats | Ints) -> None:
        """`classes` has one class for each of `rows`."""
        self._shape = (truth.group_count, truth.class_count)
        self._groups, self._classes = truth.groups[rows], classes.astype(np.intp)
        self.total = np.bincount(self._classes, minlength=truth.class_count).astype(np.float64)

    def resampler(self) -> Callable[[Ints], Floats]:
        """A function from a block of draws to its counts, as resamples by classes."""
        groups, classes = self._shape
        if groups * classes > _MOST_DENSE_CELLS:
            return self._gather
        by_group = np.zeros(self._shape, dtype=np.float32)  # exact up to 16 million rows
        np.add.at(by_group.ravel(), self._groups * classes + self._classes, np.float32(1))
        return lambda block: (block.astype(np.float32) @ by_group).astype(np.float64)

    def _gather(self, block: Ints) -> Floats:
        """With many groups and classes nearly all cells are empty, so go by the rows."""
        classes = self._shape[1]
        return np.stack([np.bincount(self._classes, row[self._groups], classes) for row in block])


@dataclass(frozen=True)
class ClassCounts(Method):
    """`formula` gets each count, in their order, with the classes along the last axis."""

    formula: Callable[..., Floats]
    counts: Sequence[Callable[[Pairs], ClassCount]]

    def score(self, pairs: Pairs) -> float:
        return float(self.formula(*(pairs.once(count).total for count in self.counts)))

    def summarise(self, pairs: Pairs) -> list[ClassCount]:
        return [pairs.once(count) for count in self.counts]

    def resample(self, summaries: Sequence[list[ClassCount]], draws: Resamples) -> Floats:
        resamplers = [[count.resampler() for count in counts] for counts in summaries]
        blocks = [
            [self.formula(*(resample(block) for resample in target)) for target in resamplers]
            for block in draws.blocks()
        ]
        return np.concatenate(blocks, axis=1).T
