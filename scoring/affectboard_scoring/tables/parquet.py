"""A Parquet file as a sheet."""

from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.parquet as arrow_parquet

from ..contract.arrays import Column
from ..contract.problems import Problem, Refusal
from .arrow import compute
from .members import Member, too_large
from .sheet import Sheet, Table, without_blank_rows

_UNNAMED_INDEX = "__index_level_0__"  # as pandas stores it, after the other columns
_BYTES_PER_CELL = 8


class ParquetSheet(Sheet):
    """It may unpack to `room` bytes, what is left of `limit`, and lessens `room` by as much."""

    def __init__(self, file: Member, limit: int, room: int) -> None:
        self.name = file.name
        self.room = room
        self._limit = limit
        try:
            table = self._load(pa.BufferReader(pa.py_buffer(file.data)))
            columns = [self._expanded(column) for column in table.columns]
            named = list(zip(table.column_names, columns, strict=True))
        except (pa.ArrowException, OSError, UnicodeError):
            cause = "The Parquet file is damaged, incomplete or encrypted"
            raise Refusal(Problem("damaged", cause, "Write it again, or send it as CSV.")) from None
        if not table.num_rows or not named:
            raise Refusal(Problem("empty", "The file has no rows", "Add a row for each item."))
        named.sort(key=lambda pair: pair[0] != _UNNAMED_INDEX)
        self._columns = [column for _, column in named]
        self.header = tuple("" if name == _UNNAMED_INDEX else name for name, _ in named)
        self.first_row = tuple(_first_cell(column) for column in self._columns)

    def _spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise too_large(self._limit, "unpacks to")

    def _load(self, stream: pa.BufferReader) -> pa.Table:
        """Sizes are checked first, and repeated text is kept once until its size is known."""
        details = arrow_parquet.read_metadata(stream)
        groups = [details.row_group(place) for place in range(details.num_row_groups)]
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        cells = sum(abs(chunk.num_values) for chunk in chunks)
        stored = sum(abs(chunk.total_uncompressed_size) for chunk in chunks)
        self._spend(max(_BYTES_PER_CELL * cells, stored))
        repeated = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
        file = arrow_parquet.ParquetFile(stream, metadata=details, read_dictionary=repeated)
        table = file.read(use_threads=False)
        table.validate(full=True)
        return table

    def _expanded(self, column: Column) -> Column:
        if not pa.types.is_dictionary(column.type):
            return column
        for chunk in column.chunks:
            lengths = compute.binary_length(chunk.dictionary)
            self._spend(compute.sum(compute.take(lengths, chunk.indices)).as_py() or 0)
        return compute.cast(column, column.type.value_type)

    def read(self, texts: Collection[int], numbers: Collection[int]) -> Table:
        wanted = {at: self._column(at, at in numbers) for at in (*texts, *numbers)}
        columns, row_in_file = without_blank_rows(wanted)

        def locations(rows: Sequence[int]) -> list[str]:
            return [f"{self.name} row {row_in_file(row) + 1}".lstrip() for row in rows]

        return Table(columns, locations)

    def _column(self, position: int, numeric: bool) -> Column:
        column = self._columns[position]
        if numeric and (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
            return compute.cast(column, pa.float64(), safe=False)
        try:
            text = _as_text(column)
        except pa.ArrowException:
            cause = f"The column {self.header[position]} holds {column.type}, not numbers or text"
            raise Refusal(Problem("not_a_table", cause, "Give each cell one value.")) from None
        return compute.if_else(compute.equal(text, ""), None, text)


def _as_text(column: Column) -> Column:
    return compute.cast(column, pa.string())


def _first_cell(column: Column) -> str:
    try:
        return _as_text(column[:1])[0].as_py() or ""
    except pa.ArrowException:  # lists or pictures, which matter only if their column is read
        return ""
