"""A table before and after its columns are parsed."""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from ..contract.arrays import Column
from ..contract.problems import EXAMPLES, Problem, Refusal, counted, quoted
from .arrow import compute, to_numpy
from .formats import refuse_other_text
from .layout import Layout, RowTest, find_layout, is_blank
from .quotes import settle_quotes
from .text import as_utf8
from .unpack import Member

POOL = (
    pa.system_memory_pool()
)  # it reuses what decoding has just freed; pyarrow's own would take new memory
_MOST_UNEVEN_LINES = 1_000
_MOST_FILLER_LINES = 200_000
_BLOCK_BYTES = (
    1 << 17
)  # above the longest line allowed, and small enough to stay in the processor's cache


@dataclass
class Table:
    columns: dict[
        int, Column
    ]  # by position in the header; a numeric column that would not parse is text
    places: Callable[[Sequence[int]], list[str]]  # where these rows stand in the user's file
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

    def absorb(self, other: "Sheet") -> bool:
        """Append the rows of a sheet with the same layout, and say whether that was possible."""
        return False


@dataclass
class _Part:
    name: str
    data: bytes  # UTF-8
    layout: Layout

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Line numbers and cells, slowly: pyarrow keeps no line numbers, and only messages need them."""
        stream = io.BytesIO(self.data)
        stream.seek(self.layout.start)
        reader = csv.reader(
            io.TextIOWrapper(stream, "utf-8", newline=""), delimiter=self.layout.separator
        )
        line = self.layout.lines_above + 1
        try:
            for cells in reader:
                if cells:
                    yield line, cells
                line = self.layout.lines_above + reader.line_num + 1
        except csv.Error:
            cause = f"A quotation mark is never closed, or a cell is far too long, at {self.place(line)}"
            raise Refusal(Problem("open_quote", cause, "Remove the stray mark.")) from None

    def place(self, line: int) -> str:
        return f"{self.name} line {line}".lstrip()


class CsvSheet(Sheet):
    def __init__(
        self,
        file: Member,
        names: Collection[str],
        enough: int,
        starts_rows: RowTest | None = None,
        strict: bool = True,
    ) -> None:
        # The member gives up its bytes, so that a large file is held once.
        data, file.data = as_utf8(file.data), b""
        if strict:
            refuse_other_text(data)
        self._strict = strict
        self.layout = find_layout(data, names, enough, starts_rows)
        self.name, self.header, self.first_row = (
            file.name,
            self.layout.header,
            self.layout.first_row,
        )
        self._parts = [_Part(file.name, data, self.layout)]

    def absorb(self, other: Sheet) -> bool:
        if not isinstance(other, CsvSheet) or other._shape != self._shape:
            return False
        self._parts += other._parts
        return True

    @property
    def _shape(self) -> tuple[object, ...]:
        return self.header, self.layout.separator, self.layout.decimal

    def read(self, texts: Collection[int], numbers: Collection[int]) -> Table:
        if not self.first_row:
            cause = f"{self.name or 'The file'} is empty apart from its header"
            raise Refusal(Problem("empty", cause, "Add a row for each item."))
        for part in self._parts:
            part.data = settle_quotes(part.data, part.layout, part.name, self._strict)
        types = {str(position): pa.string() for position in (*texts, *numbers)}
        try:
            parsed, uneven = self._parse(
                types | {str(position): pa.float64() for position in numbers}
            )
        except pa.ArrowInvalid:
            try:
                parsed, uneven = self._parse(types)
            except pa.ArrowInvalid:
                cause = "The file has a very long line or quoted cell, or too many blank lines"
                raise Refusal(
                    *self._uneven_lines() or [Problem("unreadable", cause, "Write it again.")]
                ) from None
        kept = None
        if all(column.null_count for column in parsed.columns):
            filled = reduce(compute.or_, map(compute.is_valid, parsed.columns))
            parsed, kept = compute.filter(parsed, filled), np.flatnonzero(to_numpy(filled))

        def places(rows: Sequence[int]) -> list[str]:
            return self._places([int(row if kept is None else kept[row]) for row in rows])

        columns = {int(name): parsed[name] for name in types}
        return Table(columns, places, self._uneven_lines() if uneven else [], self.layout.separator)

    def _parse(self, types: dict[str, pa.DataType]) -> tuple[pa.Table, int]:
        uneven = filler = 0

        def on_uneven_line(row: arrow_csv.InvalidRow) -> str:
            nonlocal uneven, filler
            if _is_filler(row.text):
                filler += 1
            else:
                uneven += 1
            return (
                "skip" if uneven < _MOST_UNEVEN_LINES and filler < _MOST_FILLER_LINES else "error"
            )

        names = [str(position) for position in range(len(self.header))]
        reading = arrow_csv.ReadOptions(
            column_names=names, use_threads=False, block_size=_BLOCK_BYTES
        )
        converting = arrow_csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
            decimal_point=self.layout.decimal,
        )
        tables = []
        for part in self._parts:
            parsing = arrow_csv.ParseOptions(
                delimiter=self.layout.separator,
                newlines_in_values=b'"' in part.data,
                invalid_row_handler=on_uneven_line,
            )
            rows = pa.BufferReader(pa.py_buffer(part.data)[part.layout.start :])
            tables.append(arrow_csv.read_csv(rows, reading, parsing, converting, memory_pool=POOL))
        return pa.concat_tables(tables), uneven

    def _places(self, rows: list[int]) -> list[str]:
        width, wanted = len(self.header), set(rows)
        lines = (
            (part, line)
            for part in self._parts
            for line, cells in part.rows()
            if len(cells) == width
        )
        reached = enumerate(islice(lines, max(rows, default=-1) + 1))
        found = {row: part.place(line) for row, (part, line) in reached if row in wanted}
        return [found.get(row, f"row {row + 1}") for row in rows]

    def _uneven_lines(self) -> list[Problem]:
        width = len(self.header)
        lines = (
            f"{part.place(line)} has {len(cells)}, {quoted(self.layout.separator.join(cells))}"
            for part in self._parts
            for line, cells in islice(part.rows(), 20 * _MOST_FILLER_LINES)
            if len(cells) != width and not _is_filler(self.layout.separator.join(cells))
        )
        uneven = list(islice(lines, _MOST_UNEVEN_LINES))
        if not uneven:
            return []
        how_many = counted(len(uneven), "line does", "lines do")
        cause = f"{'At least ' * (len(uneven) == _MOST_UNEVEN_LINES)}{how_many} not have the table's {width} cells"
        mend = (
            "Give every line one cell per column. Quote a cell that holds a comma, "
            "and look for a stray quotation mark."
        )
        return [Problem("uneven_lines", cause, mend, uneven[:EXAMPLES], len(uneven))]


def _is_filler(line: str) -> bool:
    """A comment has one line; with more, a quotation mark in it has swallowed rows."""
    return is_blank(line) or (line.startswith(("# ", "```")) and len(line.splitlines()) == 1)
