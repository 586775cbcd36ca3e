"""Codes that stand for "not rated", such as -5 or X."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column
from ..tables.arrow import compute, from_numpy, from_texts
from ..tables.names import fold

_MINUS = "\N{MINUS SIGN}"  # numbers are read with it too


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
