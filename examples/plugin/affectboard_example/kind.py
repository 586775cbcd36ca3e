"""A kind of track whose cells are percentages, such as 35%."""

from collections.abc import Sequence

import numpy as np

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.kinds.kind import Kind, Options
from affectboard_scoring.metrics import NUMBERS
from affectboard_scoring.tables.arrow import compute
from affectboard_scoring.tables.cells import Cells, Fault

_TOO_HIGH = Fault("too_high", "value is too high", "values are too high", "Write percentages.")


class PercentageOptions(Options, kw_only=True):
    highest: float = 100


class Percentage(Kind[PercentageOptions]):
    name = "percentage"
    Options = PercentageOptions
    numeric = False  # with its sign, a cell is text
    offers = (NUMBERS,)
    default_metric = "median_error"
    fusion = "the median of the predictions"

    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        columns = cells.table.columns
        columns[position] = compute.utf8_rtrim(columns[position], "% ")
        values = cells.numbers(name, position, largest)
        cells.note(_TOO_HIGH, name, position, values > self.options.highest)
        return values

    def write_column(self, values: Floats) -> Sequence[object]:
        return [None if np.isnan(value) else f"{value}%" for value in values.tolist()]

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        return np.median(entries, axis=0)
