"""A pandas DataFrame as a sheet."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import pyarrow as pa

from ..contract.arrays import Column
from ..contract.problems import Problem, Refusal
from .sheet import Sheet, Table

if TYPE_CHECKING:
    import pandas as pd


class FrameSheet(Sheet):
    """A DataFrame or a Series, whose index counts as columns."""

    def __init__(self, given: "pd.DataFrame | pd.Series") -> None:
        import pandas as pd

        frame = given.to_frame() if isinstance(given, pd.Series) else given
        if frame.empty:
            raise Refusal(Problem("empty", "The DataFrame is empty", "Add a row for each item."))
        self.name = ""
        self._columns: list[pd.Series | pd.Index] = [column for _, column in frame.items()]
        names = list(map(str, frame.columns))
        for level, name in enumerate(frame.index.names):
            if name is None or str(name) not in names:
                names.insert(level, "" if name is None else str(name))
                self._columns.insert(level, frame.index.get_level_values(level))
        self.header = tuple(names)
        self.first_row = tuple(str(column.array[0]) for column in self._columns)

    def read(self, texts: Collection[int], numbers: Collection[int]) -> Table:
        columns = {
            position: self._column(position, position in numbers) for position in (*texts, *numbers)
        }
        return Table(columns, lambda rows: [f"row {row + 1}" for row in rows])

    def _column(self, position: int, numeric: bool) -> Column:
        cells = self._columns[position]
        if numeric and cells.dtype.kind in "fiu":
            return pa.chunked_array([pa.array(cells).cast(pa.float64(), safe=False)])
        text = pa.array(cells.astype("string")).cast(pa.string())
        return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])
