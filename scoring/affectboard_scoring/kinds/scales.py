"""Bring numbers near 0 and to a middling size, so that no offset or scale costs precision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints

_SAFE_SIZES = (1e-30, 1e30)  # their squares are far from underflow and overflow
_SMALLEST_UNIT = np.finfo(np.float64).smallest_subnormal


class Scale(NamedTuple):
    """For each part: a value was (its standard form + mean) * unit."""

    mean: Floats
    unit: Floats


class Parts:
    """Runs of rows that are scored on their own: each recording, or all rows as one."""

    def __init__(self, starts: Ints | Sequence[int], rows: int) -> None:
        self.starts = np.asarray(starts)
        self._lengths = np.diff(self.starts, append=rows)

    def by_row(self, by_part: Floats) -> Floats:
        return by_part if len(by_part) == 1 else np.repeat(by_part, self._lengths)

    def times(self, values: Floats, factors: Floats) -> Floats:
        return values if (factors == 1).all() else values * self.by_row(factors)

    def standardise(self, values: Floats, unlabelled: Ints, counts: Ints) -> Scale:
        """Works in place. Unlabelled rows become 0; `counts` has the number of the others."""
        values[unlabelled] = 0
        highest = np.maximum.reduceat(values, self.starts)
        size = np.maximum(highest, -np.minimum.reduceat(values, self.starts))
        safe = (_SAFE_SIZES[0] < size) & (size < _SAFE_SIZES[1])
        unit = np.where(safe, 1, np.maximum(size, _SMALLEST_UNIT))
        if not safe.all():
            values /= self.by_row(unit)
        mean = np.add.reduceat(values, self.starts) / np.maximum(counts, 1)
        values -= self.by_row(mean)
        values[unlabelled] = 0
        return Scale(mean, unit)
