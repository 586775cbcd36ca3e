"""How well the order of the predictions follows the order of the labels."""

import numpy as np

from ..contract.arrays import Floats, Ints
from .metric import Metric
from .ranks import Evaluate, Order, RunningTotal, Sorted, Ties, Weights, dot, once_with

_CELLS_IN_CACHE = 1 << 16


def spearman(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """Pearson's correlation of the ranks; ties share their mean rank. Undefined for a constant.

    >>> round(spearman(np.array([1.0, 2, 3]), np.array([1.0, 90, 5]), np.ones(3)), 4)
    0.5
    """
    return once_with(_prepare_spearman, labels, predictions, weights)


def kendall(labels: Floats, predictions: Floats, weights: Floats) -> float:
    """Kendall's tau-b: concordant less discordant pairs, with a correction for ties.

    >>> round(kendall(np.array([1.0, 2, 3]), np.array([1.0, 90, 5]), np.ones(3)), 4)
    0.3333
    """
    return once_with(_prepare_kendall, labels, predictions, weights)


def _prepare_spearman(labels: Floats, predictions: Floats, groups: Ints) -> Evaluate:
    orders = [Order(values, groups, values) for values in (predictions, labels)]

    def evaluate(weights: Weights) -> Floats:
        # One large array and some rows at a time: fresh memory costs more than the arithmetic.
        room = np.empty((2, len(orders[0].totals), weights.shape[1]), dtype=weights.dtype)
        totals = [order.totals(weights, own) for order, own in zip(orders, room, strict=True)]
        whole, step = totals[0][orders[0].everything], _CELLS_IN_CACHE // weights.shape[1]
        xy, xx, yy = np.zeros((3, weights.shape[1]))
        for first in range(0, len(groups), step):
            rows = slice(first, first + step)
            x, y = (one.doubled_ranks(own, rows) for one, own in zip(orders, totals, strict=True))
            x -= whole
            y -= whole
            by_row = weights.take(groups[rows], axis=0)
            weighted_x = by_row * x
            by_row *= y
            xy, xx, yy = xy + dot(weighted_x, y), xx + dot(weighted_x, x), yy + dot(by_row, y)
        return np.clip(xy / np.sqrt(xx * yy), -1, 1)

    return evaluate


class _Inversions:
    """Pairs in which the earlier row has the higher code, and the codes first differ at one bit."""

    def __init__(self, codes: Ints, groups: Ints, bit: int) -> None:
        order = np.argsort(codes >> (bit + 1), kind="stable")
        codes, groups = codes[order], groups[order]
        is_higher, shared_bits = (codes >> bit) & 1 == 1, codes >> (bit + 1)
        higher_before = np.cumsum(is_higher) - is_higher
        first_alike = np.searchsorted(shared_bits, shared_bits[~is_higher])
        self._totals, self._lower_groups = RunningTotal(groups[is_higher]), groups[~is_higher]
        self._from = self._totals.rows_of_totals(higher_before[first_alike])
        self._to = self._totals.rows_of_totals(higher_before[~is_higher])

    def weight(self, weights: Weights) -> Floats:
        totals = self._totals(weights)
        earlier = totals.take(self._to, axis=0) - totals.take(self._from, axis=0)
        return dot(earlier, weights.take(self._lower_groups, axis=0))


def _prepare_kendall(labels: Floats, predictions: Floats, groups: Ints) -> Evaluate:
    # The work grows with the bits of the second, so that is the one with fewer distinct values.
    codes = (np.unique(values, return_inverse=True)[1] for values in (labels, predictions))
    second, first = sorted(codes, key=lambda code: code.max(initial=0))
    levels = int(second.max(initial=0))
    both = first * (levels + 1) + second
    order = np.argsort(both)
    bits = [_Inversions(second[order], groups[order], bit) for bit in range(levels.bit_length())]
    ties = [Ties(values, groups) for values in (first, second, both)]
    rows_by_group = np.bincount(groups).astype(np.float64)

    def evaluate(weights: Weights) -> Floats:
        pairs = (rows_by_group @ weights[: len(rows_by_group)]) ** 2
        tied_first, tied_second, tied_both = (one.squares(weights) for one in ties)
        untied = pairs - tied_first - tied_second + tied_both
        discordant = 2 * sum(bit.weight(weights) for bit in bits)  # each pair counts both ways
        # Beside a constant, only rounding error is left of the untied pairs.
        fewest = np.minimum(pairs - tied_first, pairs - tied_second)
        tau = (untied - 2 * discordant) / np.sqrt((pairs - tied_first) * (pairs - tied_second))
        return np.where(fewest > 1e-12 * pairs, np.clip(tau, -1, 1), np.nan)

    return evaluate


METRICS = (
    Metric("spearman", "Spearman", spearman, span=2, fast=Sorted(_prepare_spearman)),
    Metric("kendall", "Kendall", kendall, span=2, fast=Sorted(_prepare_kendall)),
)
