"""The machinery of metrics that depend on order.

Rows are sorted once. A rank is then a running total of weights, which is taken for many resamples
at a time: the weights are groups by resamples, so that NumPy always moves whole runs of them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.arrays import Floats, Ints
from ..resampling.draws import Resamples
from .metric import Method
from .pairs import Pairs

Weights = NDArray[np.floating[Any]]  # groups by resamples
Evaluate = Callable[[Weights], Floats]  # one value for each resample
Prepare = Callable[[Floats, Floats, Ints], Evaluate]  # from labels, predictions and rows' groups

_CELLS_AT_ONCE = 1 << 19  # small enough for the processor's cache
_FEWEST_AT_ONCE = 32
_EXACT_IN_FLOAT32 = 1 << 22  # rows; a resample may weigh more, and a doubled rank must stay whole


class RunningTotal:
    """The total weight of the first n rows, for each n from 0."""

    def __init__(self, groups: Ints) -> None:
        self._rows = len(groups)
        # NumPy's cumsum is slow down a column, so add within stretches and then across them.
        self._stretch = math.isqrt(self._rows // 16) + 1
        padding = -(self._rows + 1) % self._stretch
        padded = np.concatenate([[0], groups, np.zeros(padding, dtype=np.intp)])
        self._groups = padded.astype(np.intp).reshape(-1, self._stretch).T.copy()

    def __len__(self) -> int:
        return self._groups.size

    def __call__(self, weights: Weights, room: Weights | None = None) -> Weights:
        """Read it at `places`. It is written to `room`, if that is given."""
        if room is not None:
            room = room.reshape(*self._groups.shape, -1)
        # By place in a stretch, stretch and resample. Only "clip" writes to `room` without a copy.
        totals = weights.take(self._groups, axis=0, out=room, mode="clip")
        totals[0, 0] = 0
        for place in range(1, self._stretch):
            totals[place] += totals[place - 1]
        totals[:, 1:] += totals[-1, :-1].cumsum(axis=0)
        return totals.reshape(-1, weights.shape[1])

    def rows_of_totals(self, counts: Ints | int) -> Ints:
        """Where the totals of the first `counts` rows stand."""
        stretch, place = np.divmod(counts, self._stretch)
        return np.asarray(place * self._groups.shape[1] + stretch)


class Order:
    """Rows sorted by value. It says what weight lies below, and at, each of some other values."""

    def __init__(self, values: Floats, groups: Ints, asked: Floats) -> None:
        order = np.argsort(values)
        ordered, self.totals = values[order], RunningTotal(groups[order])
        # Searching for values in their own order is several times as fast.
        asking = order if asked is values else np.argsort(asked)
        below, up_to = np.empty((2, len(asked)), dtype=np.intp)
        below[asking] = np.searchsorted(ordered, asked[asking], "left")
        up_to[asking] = np.searchsorted(ordered, asked[asking], "right")
        self.below, self.up_to = (
            self.totals.rows_of_totals(below),
            self.totals.rows_of_totals(up_to),
        )
        self.everything = self.totals.rows_of_totals(len(values))

    def doubled_ranks(self, totals: Weights, asked: slice = slice(None)) -> Weights:
        """Twice the weight below each asked value, plus the weight at it."""
        ranks = totals.take(self.below[asked], axis=0)
        ranks += totals.take(self.up_to[asked], axis=0)
        return ranks


class Ties:
    """Rows that share a value. Its sums are exact, since nearly equal ones get subtracted."""

    def __init__(self, values: Floats | Ints, groups: Ints) -> None:
        order = np.argsort(values)
        starts = np.flatnonzero(np.append(True, values[order][1:] != values[order][:-1]))
        sizes = np.diff(starts, append=len(values))
        is_tied = np.repeat(sizes > 1, sizes)
        self._totals = RunningTotal(groups[order[is_tied]])
        self._ends = self._totals.rows_of_totals(np.append(0, sizes[sizes > 1].cumsum()))
        # A value that only one row has weighs what that row's group does.
        self._groups, lone_rows = np.unique(groups[order[~is_tied]], return_counts=True)
        self._lone_rows = lone_rows.astype(np.float64)

    def squares(self, weights: Weights) -> Floats:
        """The weight of all pairs of rows that are tied, each row with itself too."""
        shared = np.diff(self._totals(weights).take(self._ends, axis=0), axis=0).astype(np.float64)
        lone = weights.take(self._groups, axis=0)
        return np.einsum("vr,vr->r", shared, shared) + self._lone_rows @ (lone * lone)


def exact_for(rows: int) -> type[np.floating[Any]]:
    """The smallest type in which the weights of so many rows add up exactly."""
    return np.float32 if rows < _EXACT_IN_FLOAT32 else np.float64


def dot(first: Weights, second: Weights) -> Floats:
    """The sum of products down each column, in short stretches, so that float32 loses little."""
    whole = len(first) - len(first) % 64
    stretches = (one[:whole].reshape(-1, 64, one.shape[1]) for one in (first, second))
    total = np.einsum("snr,snr->sr", *stretches).sum(axis=0, dtype=np.float64)
    return total + (first[whole:] * second[whole:]).sum(axis=0, dtype=np.float64)


def once_with(prepare: Prepare, labels: Floats, predictions: Floats, weights: Floats) -> float:
    """The metric for one set of weights: each row is its own group, in a single resample."""
    with np.errstate(all="ignore"):
        evaluate = prepare(labels, predictions, np.arange(len(labels)))
        return float(evaluate(np.asarray(weights, dtype=np.float64)[:, None])[0])


@dataclass(frozen=True)
class Sorted(Method):
    """A fast path that sorts once for the score and all resamples."""

    prepare: Prepare
    rows_per_visit: int = 1  # for one that usually looks at only one of this many rows

    def score(self, pairs: Pairs) -> float:
        evaluate, _ = self.summarise(pairs)
        return float(evaluate(np.ones((pairs.truth.group_count, 1)))[0])

    def summarise(self, pairs: Pairs) -> tuple[Evaluate, int]:
        return pairs.once(self._prepared), len(pairs.labels)

    def _prepared(self, pairs: Pairs) -> Evaluate:
        return self.prepare(pairs.labels, pairs.predictions, pairs.truth.groups)

    def resample(self, summaries: Sequence[tuple[Evaluate, int]], draws: Resamples) -> Floats:
        rows = max(count for _, count in summaries)
        pieces = _pieces(draws, rows, max(rows // self.rows_per_visit, draws.groups))
        scores = [[evaluate(weights) for evaluate, _ in summaries] for weights in pieces]
        return np.concatenate(scores, axis=1).T


def _pieces(draws: Resamples, rows: int, cells_per_resample: int) -> Iterator[Weights]:
    most = max(_CELLS_AT_ONCE // cells_per_resample, _FEWEST_AT_ONCE)
    for batch in draws.batches():
        for first in range(0, len(batch), most):
            yield np.ascontiguousarray(batch[first : first + most].T, dtype=exact_for(rows))
