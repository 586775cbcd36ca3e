"""Read, write and fuse columns of numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...contract.arrays import Floats
from ...contract.problems import Problem
from ...contract.values import Range
from ...metrics import NUMBERS
from ...tables.cells import Cells
from ...tables.writing import number_cells
from .. import fusion
from ..kind import Kind, Options, Ranges
from ..not_rated import likely_code
from ..warnings import constant_columns, other_scales


class RegressionOptions(Options, kw_only=True):
    """The keys of a regression track."""

    range: Range | None = None


class Regression(Kind[RegressionOptions]):
    """A number for each target and row."""

    name = "regression"
    Options = RegressionOptions
    offers = (NUMBERS,)
    default_metric = "ccc"
    fusion = fusion.MEAN

    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        values = cells.numbers(name, position, largest)
        if cells.allow_empty:
            cells.require_range(name, position, values, self.options.range)
        return values

    def write_column(self, values: Floats) -> Sequence[object]:
        return number_cells(values)

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        return fusion.mean(entries)

    def label_faults(self, values: Floats) -> list[Problem]:
        if self.options.range:
            return []
        fix = "List it in the track's `not_rated`. If it is a rating, give the track a `range`."
        return [
            Problem("outside_range", f"{code:g} lies far from the other labels of {target}", fix)
            for target, code in zip(self.targets, map(likely_code, values), strict=True)
            if code is not None
        ]

    def ranges(self, training: Callable[[], Floats]) -> Ranges:
        if self.options.range:
            return [self.options.range] * len(self.targets)
        values = training()
        if np.isnan(values).all(axis=1).any():
            return []
        lows, highs = np.nanmin(values, axis=1).tolist(), np.nanmax(values, axis=1).tolist()
        return list(zip(lows, highs, strict=True))

    def warnings(self, values: Floats, ranges: Ranges) -> list[Problem]:
        constant = constant_columns(values, self.targets, "A constant scores a CCC of 0.")
        return constant + other_scales(values, self.targets, ranges)

    def options_for_copy(self) -> dict[str, Any]:
        """The range comes first, so that an unchanged folder gives an unchanged download."""
        leading = {"range": self.options.range} if self.options.range else {}
        return leading | super().options_for_copy()
