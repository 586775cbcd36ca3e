"""A table of text, parsed by Arrow."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import pyarrow as pa
import pyarrow.csv as arrow_csv

from ..contract import process
from ..contract.problems import EXAMPLES, Problem, Refusal, counted, quoted
from .dialect import LONGEST_LINE, Dialect, RowTest, find_dialect, is_blank
from .formats import refuse_other_text
from .members import Member
from .quotes import settle_quotes
from .sheet import POOL, Sheet, Table, without_blank_rows
from .text import Content, as_utf8

_BLANK = b' \t,;"\r\n'
_GAP = re.compile(rb'\n[ \t,;"\r]*\n')
_MOST_UNEVEN_LINES = 1_000
_MOST_FILLER_LINES = 200_000
# Small blocks take less memory. Large ones are quicker, while they fit the processor's cache.
_SMALLEST_BLOCK = 1 << 17
_LARGEST_BLOCK = 1 << 19
_FEWEST_BLOCKS = 32


@dataclass
class _Part:
    name: str
    data: Content  # UTF-8
    dialect: Dialect
    from_workbook: bool  # then it has numbered rows, whatever their cells' lines, and sound quotes

    @cached_property
    def has_quotes(self) -> bool:
        return self.data.find(b'"', 0) >= 0

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Line numbers and cells, slowly. Only messages need them, and pyarrow keeps none."""
        stream = io.BytesIO(self.data)
        stream.seek(self.dialect.start)
        text = io.TextIOWrapper(stream, "utf-8", newline="")
        reader = csv.reader(text, delimiter=self.dialect.separator)
        above = self.dialect.lines_above
        if self.from_workbook:  # each row ends in CRLF, and a break within a cell is LF
            above = self.data[: self.dialect.start].count(b"\r\n")
        line = above + 1
        try:
            for cells in reader:
                if cells:
                    yield line, cells
                line = line + 1 if self.from_workbook else above + reader.line_num + 1
        except csv.Error:
            place = self.place(line)
            cause = f"A quotation mark is never closed, or a cell is far too long, at {place}"
            raise Refusal(Problem("open_quote", cause, "Remove the stray mark.")) from None

    def place(self, line: int) -> str:
        return f"{self.name} {'row' if self.from_workbook else 'line'} {line}".lstrip()


class CsvSheet(Sheet):
    """Text with any usual separator and encoding. `find_dialect` explains the arguments."""

    def __init__(
        self,
        file: Member,
        names: Collection[str],
        enough: int,
        starts_rows: RowTest | None = None,
        strict: bool = True,
        longest_line: int = LONGEST_LINE,
    ) -> None:
        # The member gives up its bytes, so that a large file is held once.
        data, file.data = as_utf8(file.data), b""
        if strict:
            refuse_other_text(data)
        self._strict, self._longest_line = strict, longest_line
        self.dialect = find_dialect(data, names, enough, starts_rows, longest_line)
        self.name = file.name
        self.header, self.first_row = self.dialect.header, self.dialect.first_row
        self._parts = [_Part(file.label, data, self.dialect, file.form == "sheet")]

    def absorb(self, other: Sheet) -> bool:
        if not isinstance(other, CsvSheet) or other._shape != self._shape:
            return False
        self._parts += other._parts
        return True

    def first_gap(self) -> str | None:
        part = self._parts[0]
        rows = part.data[part.dialect.start :]
        gap = _GAP.search(rows.rstrip(_BLANK), len(rows) - len(rows.lstrip(_BLANK)))
        return gap and part.place(part.dialect.lines_above + rows.count(b"\n", 0, gap.start()) + 2)

    @property
    def _shape(self) -> tuple[object, ...]:
        return self.header, self.dialect.separator, self.dialect.decimal

    def read(self, texts: Collection[int], numbers: Collection[int]) -> Table:
        if not self.first_row:
            cause = f"{self.name or 'The file'} is empty apart from its header"
            raise Refusal(Problem("empty", cause, "Add a row for each item."))
        for part in self._parts:
            if part.has_quotes and not part.from_workbook:
                part.data = settle_quotes(part.data, part.dialect, part.name, self._strict)
        as_text = {str(position): pa.string() for position in (*texts, *numbers)}
        as_asked = as_text | {str(position): pa.float64() for position in numbers}
        parsed, uneven = self._parse_as_first_that_fits(as_asked, as_text)
        columns, row_in_file = without_blank_rows({int(name): parsed[name] for name in as_text})

        def locations(rows: Sequence[int]) -> list[str]:
            return self._locations([row_in_file(row) for row in rows])

        return Table(
            columns, locations, self._uneven_lines() if uneven else [], self.dialect.separator
        )

    def _parse_as_first_that_fits(self, *choices: dict[str, pa.DataType]) -> tuple[pa.Table, int]:
        for types in choices:
            with suppress(pa.ArrowInvalid):
                return self._parse(types)
        cause = "The file has a very long line or quoted cell, or too many blank lines"
        raise Refusal(*self._uneven_lines() or [Problem("unreadable", cause, "Write it again.")])

    def _parse(self, types: dict[str, pa.DataType]) -> tuple[pa.Table, int]:
        uneven = filler = 0

        def on_uneven_line(row: arrow_csv.InvalidRow) -> str:
            nonlocal uneven, filler
            if _is_filler(row.text):
                filler += 1
            else:
                uneven += 1
            bearable = uneven < _MOST_UNEVEN_LINES and filler < _MOST_FILLER_LINES
            return "skip" if bearable else "error"

        names = [str(position) for position in range(len(self.header))]
        converting = arrow_csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
            decimal_point=self.dialect.decimal,
        )
        # Arrow's own pool keeps memory for each thread, but its huge pages fill sooner.
        pool = pa.default_memory_pool() if process.is_command else POOL
        tables = []
        for part in self._parts:
            shared = process.is_command and len(part.data) > 2 * _LARGEST_BLOCK
            wanted = _LARGEST_BLOCK if shared else len(part.data) // _FEWEST_BLOCKS
            block = max(min(wanted, _LARGEST_BLOCK), _SMALLEST_BLOCK, self._longest_line)
            reading = arrow_csv.ReadOptions(
                use_threads=shared, block_size=block, column_names=names
            )
            parsing = arrow_csv.ParseOptions(
                delimiter=self.dialect.separator,
                quote_char='"' if part.has_quotes else False,
                newlines_in_values=part.has_quotes,
                invalid_row_handler=on_uneven_line,
            )
            rows = pa.BufferReader(pa.py_buffer(part.data)[part.dialect.start :])
            tables.append(arrow_csv.read_csv(rows, reading, parsing, converting, memory_pool=pool))
        return pa.concat_tables(tables), uneven

    def _locations(self, rows: list[int]) -> list[str]:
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
            f"{part.place(line)} has {len(cells)}, {quoted(self.dialect.separator.join(cells))}"
            for part in self._parts
            for line, cells in islice(part.rows(), 20 * _MOST_FILLER_LINES)
            if len(cells) != width and not _is_filler(self.dialect.separator.join(cells))
        )
        uneven = list(islice(lines, _MOST_UNEVEN_LINES))
        if not uneven:
            return []
        how_many = counted(len(uneven), "line does", "lines do")
        if len(uneven) == _MOST_UNEVEN_LINES:
            how_many = f"At least {how_many}"
        cause = f"{how_many} not have the table's {width} cells"
        fix = (
            "Give every line one cell per column. Quote a cell that holds a comma, "
            "and look for a stray quotation mark."
        )
        return [Problem("uneven_lines", cause, fix, uneven[:EXAMPLES], len(uneven))]


def _is_filler(line: str) -> bool:
    """A comment has one line; with more, a quotation mark in it has swallowed rows."""
    return is_blank(line) or (line.startswith(("# ", "```")) and len(line.splitlines()) == 1)
