"""Codes that stand for "not rated", such as -5 or X."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column, Floats
from ..tables.arrow import compute, from_numpy, from_texts
from ..tables.names import fold

_MINUS = "\N{MINUS SIGN}"  # numbers are read with it too

_HIGH_CODES = (99, 999, 9999)
_FEWEST_RATINGS = 20


def likely_code(values: Floats) -> float | None:
    """A usual code that lies further from all other labels than those do from each other.

    >>> likely_code(np.array([-5.0, *np.linspace(-1, 1, 50)]))
    -5.0
    """
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    for end, usual in ((low, low < 0 and low.is_integer()), (high, high in _HIGH_CODES)):
        if not usual:
            continue
        others = values[(values != end) & ~np.isnan(values)]
        is_scale = len(others) >= _FEWEST_RATINGS and len(np.unique(others[:1000])) > 2
        if is_scale and np.abs(others - end).min() >= np.ptp(others):
            return end
    return None


def without_codes(column: Column, codes: Sequence[str]) -> Column:
    """The column, with null for each of these codes, however it is spelled."""
    if column.type == pa.float64():
        numbers = []
        for code in codes:
            with suppress(ValueError):
                numbers.append(float(code))
        unrated = compute.is_in(column, from_numpy(np.array(numbers, dtype=np.float64)))
    else:
        folded, cells = set(map(fold, codes)), compute.unique(column).to_pylist()
        spellings = [cell for cell in cells if cell and fold(cell.replace(_MINUS, "-")) in folded]
        unrated = compute.is_in(column, from_texts(spellings))
    return compute.if_else(unrated, None, column)
