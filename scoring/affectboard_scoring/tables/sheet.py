"""A table before and after its columns are parsed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column
from ..contract.problems import Problem
from .arrow import compute, to_numpy

# It reuses what decoding has just freed; pyarrow's own would take new memory.
POOL = pa.system_memory_pool()


@dataclass
class Table:
    """Parsed columns. A numeric one that would not parse is text."""

    columns: dict[int, Column]  # by position in the header
    locations: Callable[[Sequence[int]], list[str]]  # where these rows stand in the user's file
    problems: list[Problem] = field(default_factory=list)
    separator: str = ""


class Sheet(ABC):
    """A table whose header is known."""

    name: str
    header: tuple[str, ...]
    first_row: tuple[str, ...]

    @abstractmethod
    def read(self, texts: Collection[int], numbers: Collection[int]) -> Table:
        """Parse the columns at these positions, leaving out blank rows."""

    def first_gap(self) -> str | None:
        """Where the first blank row stands that has rows above and below it."""
        return None

    def absorb(self, other: "Sheet") -> bool:
        """Append the rows of a sheet with the same dialect, and say whether that was possible."""
        return False


def without_blank_rows(
    columns: dict[int, Column],
) -> tuple[dict[int, Column], Callable[[int], int]]:
    """The rows that have any cell, and a function that gives each one's former number."""
    if not columns or not all(column.null_count for column in columns.values()):
        return columns, int
    filled = reduce(compute.or_, map(compute.is_valid, columns.values()))
    kept = np.flatnonzero(to_numpy(filled))
    return {at: compute.filter(column, filled) for at, column in columns.items()}, kept.item
