"""Fast paths for metrics that are formulas over sums.

Sums add up over groups, so all resamples take one product of the draws with the groups' sums.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from ..contract.arrays import Floats, Ints
from ..resampling.draws import Resamples
from .metric import Method
from .pairs import Pairs, Truth

_MOST_DENSE_CELLS = 4_000_000


Term = Callable[[Pairs], Floats]


class OfLabels(Struct, frozen=True, eq=False):
    """A term that needs no prediction. Its sums are kept for the next file."""

    derive: Callable[[Truth], Floats]

    def __call__(self, pairs: Pairs) -> Floats:
        return self.derive(pairs.truth)


one = OfLabels(lambda truth: np.ones(len(truth.labels)))  # its sum is the number of rows


class _Summary(NamedTuple):
    truth: Truth
    by_group: dict[Term, Floats]
    constants: list[float]


@dataclass(frozen=True)
class Sums(Method):
    """`formula` gets the sum of each term, in their order, and then each constant.

    A term gives one number for each row, and a constant one for the whole target. The formula
    must work on arrays, since it gets all resamples and targets at once. A joint metric's terms
    may all be rows by targets instead; their sums then keep the targets as their last axis.
    """

    formula: Callable[..., Floats]
    terms: Sequence[Term]
    constants: Sequence[Callable[[Pairs], float]] = ()

    def score(self, pairs: Pairs) -> float:
        totals = [_kept(_total, term, pairs) for term in self.terms]
        return float(self.formula(*totals, *map(pairs.once, self.constants)))

    def tally(self, pairs: Pairs) -> list[Floats | float]:
        """By way of the groups' sums, so that each term is made once and need not be kept."""
        totals = [np.add.reduce(_kept(_by_group, term, pairs)) for term in self.terms]
        return [*totals, *map(pairs.once, self.constants)]

    def scores(self, tallies: Sequence[list[Floats | float]]) -> list[float]:
        arguments = map(np.array, zip(*tallies, strict=True))
        return np.asarray(self.formula(*arguments), dtype=np.float64).tolist()

    def summarise(self, pairs: Pairs) -> _Summary:
        by_group = {term: _kept(_by_group, term, pairs) for term in self.terms}
        return _Summary(pairs.truth, by_group, list(map(pairs.once, self.constants)))

    def resample(self, summaries: Sequence[_Summary], draws: Resamples) -> Floats:
        known = summaries[0].truth.once(_resampled, len(summaries)).setdefault(draws, {})
        of_pairs = [term for term in self.terms if not isinstance(term, OfLabels)]
        of_labels = [term for term in self.terms if term not in of_pairs and term not in known]
        # In a product of their own, or a scorer's first file could be rounded unlike the later.
        sums = _add_up(summaries, draws, of_pairs, of_labels)
        known |= {term: sums[term] for term in of_labels}
        sums |= known
        constants = np.array([one.constants for one in summaries])
        return self.formula(*(sums[term] for term in self.terms), *constants.T)


def _add_up(
    summaries: Sequence[_Summary], draws: Resamples, *lists: list[Term]
) -> dict[Term, Floats]:
    """Each term's sums as resamples by targets, with one product for each list of terms."""
    wanted = [terms for terms in lists if terms]
    tables = [  # groups, terms, targets
        np.moveaxis(np.array([[one.by_group[term] for one in summaries] for term in terms]), 2, 0)
        for terms in wanted
    ]
    added = draws.add_up(*(table.reshape(draws.groups, -1) for table in tables))
    found: dict[Term, Floats] = {}
    for terms, table, sums in zip(wanted, tables, added, strict=True):
        found |= zip(terms, sums.reshape(-1, *table.shape[1:]).swapaxes(0, 1), strict=True)
    return found


def _kept(add: Callable[[Truth, Floats], Floats], term: Term, pairs: Pairs) -> Floats:
    if isinstance(term, OfLabels):
        return pairs.truth.once(_of_labels, add, term)
    return pairs.once(_of_pairs, add, term)


def _of_labels(truth: Truth, add: Callable[[Truth, Floats], Floats], term: OfLabels) -> Floats:
    return add(truth, term.derive(truth))


def _of_pairs(pairs: Pairs, add: Callable[[Truth, Floats], Floats], term: Term) -> Floats:
    return add(pairs.truth, term(pairs))


def _total(truth: Truth, values: Floats) -> Floats:
    return np.add.reduce(values)


def _by_group(truth: Truth, values: Floats) -> Floats:
    return truth.sum_by_group(values)


def _resampled(first: Truth, targets: int) -> WeakKeyDictionary[Resamples, dict[Term, Floats]]:
    """Where the first target keeps all targets' resampled sums of labels."""
    return WeakKeyDictionary()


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
