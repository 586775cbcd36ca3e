"""The fixed resamples of a split: how often each of its groups is drawn."""

import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..contract.arrays import Floats, Ints
from ..contract.process import for_each

RESAMPLES = 1_000
BATCH = 100  # an organizer's scorer gets through as many whole batches as its time allows
_BLOCK_CELLS = 1 << 16
_FEWEST_BLOCK_ROWS = 50
_MOST_KEPT_CELLS = 32 << 20
_SPARE = 1_000  # numbers, so that one round nearly always draws enough


class Resamples(ABC):
    """How often each group is drawn in each of some resamples."""

    groups: int

    @abstractmethod
    def batches(self) -> Iterator[Ints]:
        """As many resamples at a time as memory allows, as resamples by groups."""

    def blocks(self) -> Iterator[Ints]:
        """Fewer at a time, so that they stay small as floats."""
        for batch in self.batches():
            yield from self._blocks_of(batch)

    def add_up(self, *tables: Floats) -> list[Floats]:
        """For each table of groups by columns, each resample's sums, as resamples by columns."""

        def add(block: Ints) -> list[Floats]:
            weights = block.astype(tables[0].dtype)
            return [weights @ table for table in tables]

        sums = []
        for batch in self.batches():
            sums += for_each(add, self._blocks_of(batch), tables[0].size)
        return [np.concatenate(blocks) for blocks in zip(*sums, strict=True)]

    def _blocks_of(self, batch: Ints) -> list[Ints]:
        rows = self._block_rows
        return [batch[first : first + rows] for first in range(0, len(batch), rows)]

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
        self.seed = zlib.crc32(name.encode())
        self._drawing = threading.Lock()

    def draw_ahead(self) -> None:
        """Begin on another core. Whoever needs the draws waits for them."""
        threading.Thread(target=self.batches).start()

    def batches(self) -> Iterator[Ints]:
        if self.groups * RESAMPLES > _MOST_KEPT_CELLS:
            return self._draw()
        with self._drawing:
            return iter(self._kept)

    @cached_property
    def _kept(self) -> list[Ints]:
        return list(self._draw())

    def _draw(self) -> Iterator[Ints]:
        numbers = _Numbers(self.seed, self.groups)
        rows = max(_MOST_KEPT_CELLS // self.groups, _FEWEST_BLOCK_ROWS)
        for first in range(0, RESAMPLES, rows):
            batch = np.empty((min(rows, RESAMPLES - first), self.groups), dtype=np.uint8)
            for some in np.array_split(batch, min(len(batch), 1 + batch.size // _BLOCK_CELLS)):
                offsets = np.arange(len(some))[:, None] * self.groups
                drawn = numbers.take(some.size).reshape(some.shape) + offsets
                some[:] = np.bincount(drawn.ravel(), minlength=some.size).reshape(some.shape)
            yield batch


class _Numbers:
    """What `RandomState(seed).randint(end)` gives, in half its time.

    It draws below the next power of two and drops what is too large, but one number at a time.
    """

    def __init__(self, seed: int, end: int) -> None:
        # NumPy promises RandomState's stream for good, and Generator's only per version.
        self._random = np.random.RandomState(seed)
        self._end, self._power = end, 1 << (end - 1).bit_length()
        self._left = np.empty(0, dtype=np.uint32)

    def take(self, count: int) -> Ints:
        while (lacking := count - len(self._left)) > 0:
            size = lacking * self._power // self._end + _SPARE
            drawn = self._random.randint(self._power, size=size, dtype=np.uint32)
            self._left = np.concatenate([self._left, drawn.compress(drawn < self._end)])
        taken, self._left = self._left[:count], self._left[count:]
        return taken
