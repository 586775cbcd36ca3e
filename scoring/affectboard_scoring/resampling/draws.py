"""The fixed resamples of a split: how often each of its groups is drawn."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..contract.arrays import Floats, Ints

RESAMPLES = 1_000
_BLOCK_CELLS = 1 << 16
_FEWEST_BLOCK_ROWS = 50
_MOST_KEPT_CELLS = 32 << 20


class Resamples(ABC):
    """How often each group is drawn in each of some resamples."""

    groups: int

    @abstractmethod
    def batches(self) -> Iterator[Ints]:
        """As many resamples at a time as memory allows, as resamples by groups."""

    def blocks(self) -> Iterator[Ints]:
        """Fewer at a time, so that they stay small as floats."""
        for batch in self.batches():
            for first in range(0, len(batch), self._block_rows):
                yield batch[first : first + self._block_rows]

    def add_up(self, by_group: Floats) -> Floats:
        """From groups by columns to resamples by columns: each resample's sums."""
        return np.concatenate([block.astype(by_group.dtype) @ by_group for block in self.blocks()])

    @property
    def _block_rows(self) -> int:
        return max(_BLOCK_CELLS // self.groups, _FEWEST_BLOCK_ROWS)


class Excerpt(Resamples):
    """One batch, for only some of its groups."""

    def __init__(self, batch: Ints, groups: Ints) -> None:
        self.groups = len(groups)
        self.counts = batch.take(groups, axis=1)

    def batches(self) -> Iterator[Ints]:
        yield self.counts


class Draws(Resamples):
    """The same name and number of groups always give the same draws.

    So all entries, on all tracks that share a split's groups, are paired.
    """

    def __init__(self, name: str, groups: int) -> None:
        self.groups = groups
        self._seed = zlib.crc32(name.encode())

    def batches(self) -> Iterator[Ints]:
        small = self.groups * RESAMPLES <= _MOST_KEPT_CELLS
        return iter(self._kept) if small else self._draw()

    @cached_property
    def _kept(self) -> list[Ints]:
        return list(self._draw())

    def _draw(self) -> Iterator[Ints]:
        # NumPy promises RandomState's stream for good, and Generator's only per version.
        random = np.random.RandomState(self._seed)
        rows = max(_MOST_KEPT_CELLS // self.groups, _FEWEST_BLOCK_ROWS)
        for first in range(0, RESAMPLES, rows):
            batch = np.empty((min(rows, RESAMPLES - first), self.groups), dtype=np.uint8)
            for some in np.array_split(batch, min(len(batch), 1 + batch.size // _BLOCK_CELLS)):
                drawn = random.randint(self.groups, size=some.shape, dtype=np.int64)
                drawn += np.arange(len(some))[:, None] * self.groups
                some[:] = np.bincount(drawn.ravel(), minlength=some.size).reshape(some.shape)
            yield batch
