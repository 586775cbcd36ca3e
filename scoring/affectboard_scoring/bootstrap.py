"""Resample groups by multiplying their sums with a fixed matrix of weights."""

import zlib
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .contract.arrays import Floats, Ints, Sums

RESAMPLES = 1_000
_BLOCK_CELLS = 1 << 16
_FEWEST_BLOCK_ROWS = 50
_MOST_KEPT_CELLS = 32 << 20


class Bootstrap:
    """The same `name` and number of groups always give the same weights, so entries' resamples are paired."""

    def __init__(self, name: str, groups: int) -> None:
        self.groups = groups
        self._seed = zlib.crc32(name.encode())

    def _draw(self) -> Iterator[Ints]:
        # NumPy promises RandomState's stream for good, and Generator's only per version.
        random = np.random.RandomState(self._seed)
        rows = max(_BLOCK_CELLS // self.groups, _FEWEST_BLOCK_ROWS)
        for first in range(0, RESAMPLES, rows):
            block = np.empty((min(rows, RESAMPLES - first), self.groups), dtype=np.uint8)
            for some in np.array_split(block, min(len(block), 1 + block.size // _BLOCK_CELLS)):
                drawn = random.randint(self.groups, size=some.shape, dtype=np.int64)
                drawn += np.arange(len(some))[:, None] * self.groups
                some[:] = np.bincount(drawn.ravel(), minlength=some.size).reshape(some.shape)
            yield block

    @cached_property
    def _kept(self) -> list[Ints]:
        return list(self._draw())

    def weights(self) -> Iterator[Ints]:
        """Blocks of resamples by groups: how often each group is drawn."""
        return iter(self._kept) if self.groups * RESAMPLES <= _MOST_KEPT_CELLS else self._draw()

    def resample(self, by_group: Sums) -> Sums:
        """From groups by columns to resamples by columns."""
        stacked = np.concatenate(list(by_group.values()), axis=1)
        resampled = np.concatenate([block.astype(np.float64) @ stacked for block in self.weights()])
        return dict(zip(by_group, np.split(resampled, len(by_group), axis=1), strict=True))


def percentile_interval(resamples: Floats) -> tuple[float, float] | None:
    """The middle 95% of the resamples in which the metric is defined."""
    ordered = np.sort(resamples[~np.isnan(resamples)])
    if not len(ordered):
        return None
    low, high = np.interp(
        [0.025 * (len(ordered) - 1), 0.975 * (len(ordered) - 1)], np.arange(len(ordered)), ordered
    )
    return float(low), float(high)
