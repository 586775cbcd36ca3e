"""Find a table's header, separator and decimal mark from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, islice

from msgspec import Struct

from ..contract.problems import Problem, Refusal
from .names import fold
from .text import Content

LONGEST_LINE = 100_000
_SEPARATORS = (";", "\t", ",", "|", " ")
_HEADER_WITHIN = 50
_SAMPLE_ROWS = 5
_LINE = rb"(?=[\s\S])([^\r\n]{0,%d})(\r\n|\r|\n)?"
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*")
_NUMBER = re.compile(r"\s*[-+]?\d*[.,]?\d+([eE][-+]?\d+)?\s*")
THOUSANDS = r"^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$"

RowTest = Callable[[list[str]], bool]


class Dialect(Struct, frozen=True):
    """How a table is written."""

    separator: str
    decimal: str
    header: tuple[str, ...]  # one name per column; all empty if the table has no header
    first_row: tuple[str, ...]
    start: int  # where the rows begin, in bytes
    lines_above: int
    recognised: bool  # it has a header with expected names, or needs none


@dataclass(frozen=True)
class _Line:
    number: int
    start: int
    end: int
    text: str

    def cells(self, separator: str) -> list[str]:
        return next(csv.reader([self.text], delimiter=separator, skipinitialspace=separator != " "))

    def own_cells(self, separator: str) -> list[str]:
        """As a header or a first row, in which a quotation mark that stays open is stray."""
        *cells, last = replace(self, text=self.text + "\n").cells(separator)
        return cells + (last[:-1].split(separator) if last.endswith("\n") else [last])


_Lines = Callable[[int, int], Iterator[_Line]]  # from a byte, with so many lines above it


class _Candidate(Struct, frozen=True):
    """A line that could be the header, if split at `separator`."""

    known: int  # how many of the expected names it has
    width: int
    line: _Line
    separator: str

    def could_head(self, separator: str) -> bool:
        names = sum(bool(cell.strip()) for cell in self.line.cells(self.separator))
        return self.known > 0 or (self.separator == separator and names > 2)


def is_blank(line: str) -> bool:
    """Whether a line has nothing but spaces, separators and empty quotes."""
    return not line.strip(' \t\xa0,;|"\r\n\x1a\x00')


def filled(cells: Sequence[str]) -> list[str]:
    """A row without the empty cells that a trailing separator leaves."""
    return list(dropwhile(lambda cell: not cell.strip(), reversed(cells)))[::-1]


def is_number(cell: str) -> bool:
    """With a decimal point or comma."""
    return bool(_NUMBER.fullmatch(cell))


def find_dialect(
    data: Content,
    names: Collection[str],
    enough: int,
    starts_rows: RowTest | None = None,
    longest_line: int = LONGEST_LINE,
) -> Dialect:
    """The header is the first line with `enough` of `names`, or else the one with most.

    Where a header is optional, `starts_rows` recognises a row of data.
    """
    lines = partial(_lines, data, longest_line)
    wanted = set(map(fold, names))
    candidates: list[_Candidate] = []
    for line in islice(lines(0, 0), _HEADER_WITHIN):
        for separator in [mark for mark in _SEPARATORS if mark in line.text] or [","]:
            cells = line.own_cells(separator)
            if starts_rows and starts_rows(cells):
                # An unknown header is still a header: its columns must not be read by position.
                if any(above.could_head(separator) for above in candidates):
                    return _best(lines, candidates)
                return _describe(lines, separator, [], line.start, line.number - 1, recognised=True)
            known = len(wanted.intersection(map(fold, cells)))
            width = 0 if separator == " " else len(cells)  # any sentence has many spaces
            candidates.append(_Candidate(known, width, line, separator))
            if known >= enough:
                return _best(lines, candidates)
    if not candidates:
        fix = "Check that it was saved, and choose it again."
        raise Refusal(Problem("empty", "The file is empty", fix))
    return _best(lines, candidates)


def _best(lines: _Lines, candidates: list[_Candidate]) -> Dialect:
    best = max(candidates, key=lambda candidate: (candidate.known, candidate.width))
    header = best.line.own_cells(best.separator)
    return _describe(lines, best.separator, header, best.line.end, best.line.number, best.known > 1)


def _lines(data: Content, longest: int, start: int, lines_above: int) -> Iterator[_Line]:
    matches = islice(re.compile(_LINE % longest).finditer(data, start), 20 * _HEADER_WITHIN)
    for number, match in enumerate(matches, lines_above + 1):
        if len(match[1]) == longest:
            cause = f"Line {number} is longer than the limit of {longest:,} bytes"
            fix = "Write one row per item, with only the columns needed."
            raise Refusal(Problem("long_line", cause, fix))
        text = match[1].decode()
        if not is_blank(text):
            yield _Line(number, match.start(), match.end(), text)


def _describe(
    lines: _Lines, separator: str, header: list[str], start: int, lines_above: int, recognised: bool
) -> Dialect:
    sample = islice(lines(start, lines_above), _SAMPLE_ROWS)
    rows = [line.cells(separator) for line in sample]
    if rows:
        width = Counter(map(len, rows)).most_common(1)[0][0]
        rows = [row for row in rows if len(row) == width]
        header = _fit_header(header, rows) if header else [""] * width
    commas = [
        cell for row in rows for cell in row if "," in cell and _DECIMAL_COMMA.fullmatch(cell)
    ]
    decimal_comma = any(separator == ";" or not re.match(THOUSANDS, cell) for cell in commas)
    first_row = tuple(rows[0]) if rows else ()
    decimal = "," if decimal_comma else "."
    return Dialect(separator, decimal, tuple(header), first_row, start, lines_above, recognised)


def _fit_header(header: list[str], rows: list[list[str]]) -> list[str]:
    """Allow for a trailing separator on one side only, and for R's unheaded row numbers."""
    width = len(rows[0])
    if not any(cell.strip() for row in [header, *rows] for cell in row[min(width, len(header)) :]):
        return (header + [""] * width)[:width]
    if width == len(header) + 1 and all(row[0].isdecimal() for row in rows):
        return ["", *header]
    return header
