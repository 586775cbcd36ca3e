"""Tell a cell that is quoted over several lines from a stray quotation mark that swallows rows."""

import re

import numpy as np
from msgspec import Struct

from ..contract.problems import Problem, Refusal
from .dialect import LONGEST_LINE, Dialect
from .text import Content

_QUOTED = re.compile(rb'"(?:[^"]++|"")*+("?)')
_REST_OF_LINE = re.compile(rb"[^\r\n]*")


class _Span(Struct):
    """From a mark that its own line does not close, to the next one or to the end of the file."""

    before: bytes  # on its first line
    inside: bytes
    after: bytes  # on its last line
    closed: bool

    @classmethod
    def at(cls, data: bytes, start: int) -> "_Span":
        quoted = _match(_QUOTED, data, start)
        earliest = max(start - LONGEST_LINE, 0)
        line_start = 1 + max(earliest - 1, *(data.rfind(end, earliest, start) for end in b"\r\n"))
        after = _match(_REST_OF_LINE, data, quoted.end())[0]
        return cls(data[line_start:start], quoted[0], after, bool(quoted[1]))

    @property
    def lines(self) -> list[bytes]:
        return (self.before + self.inside + self.after).splitlines()

    def is_prose(self, separator: bytes) -> bool:
        """A sentence has a space after each comma, where the rows around it have none."""
        spaced = separator + b" "
        return (
            separator in b",;"
            and self.inside.count(separator) == self.inside.count(spaced)
            and spaced not in self.before + self.after
        )


def settle_quotes(data: Content, dialect: Dialect, name: str, strict: bool) -> Content:
    """The same table, in which a mark that opens no proper cell has become plain text.

    Two marks that make a proper cell out of whole rows can be read either way: `strict` refuses.
    """
    separator, width = dialect.separator.encode(), len(dialect.header)
    if _pair_up_within_lines(data, separator):
        return data
    data = data[:]
    ordinary = rb"[^%s\r\n]" % re.escape(separator)
    # Text, cells that are quoted within one line, and marks in the middle of a cell.
    # Texts hold no tabs, so most who write them between tabs quote nothing.
    between_tabs = separator == b"\t"
    whole_cell = rb"(?! *[^ \t\r\n])" if between_tabs else b""
    harmless = re.compile(
        rb'(?:[^"]++|(?<=%s)"|"(?:[^"\r\n]++|"")*+"%s)*+' % (ordinary, whole_cell)
    )
    plain_cell = re.compile(ordinary + b"*")
    pieces: list[bytes] = []
    copied, end = 0, dialect.start
    while (start := _match(harmless, data, end).end()) < len(data):
        span = _Span.at(data, start)
        end = start + len(span.inside)
        like_rows = [line.count(separator) >= width - 1 for line in span.lines]
        ends_cell = not _match(plain_cell, data, end)[0].strip()
        raw_text = between_tabs and all(like_rows)
        if not span.closed or raw_text or (not ends_cell and any(like_rows[1:])):
            end = _match(plain_cell, data, start).end()
            pieces += [data[copied:start], b'"%s"' % data[start:end].replace(b'"', b'""')]
            copied = end
        elif strict and sum(like_rows) > 1 and not span.is_prose(separator):
            first = len(data[: start + 1].splitlines())
            raise _swallowed_rows(name, first, first + len(like_rows) - 1)
    return b"".join([*pieces, data[copied:]]) if pieces else data


def _pair_up_within_lines(data: Content, separator: bytes) -> bool:
    """A quick look that spares a file with every cell quoted the slow search."""
    text = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero(text == ord('"'))
    line_ends = np.flatnonzero((text == ord("\n")) | (text == ord("\r")))
    if len(marks) % 2 or (marks.searchsorted(line_ends) % 2).any():
        return False
    before_openings = text[marks[::2] - 1].tobytes()
    after_closings = text.take(marks[1::2] + 1, mode="clip").tobytes()
    return not (before_openings + after_closings).translate(None, b'\r\n"' + separator)


def _match(pattern: re.Pattern[bytes], data: bytes, start: int) -> re.Match[bytes]:
    """For the patterns here, which always match."""
    return next(pattern.finditer(data, start))


def _swallowed_rows(name: str, first: int, last: int) -> Refusal:
    place = f"{name} line {first}".lstrip()
    cause = (
        f"The quotation mark on {place} is closed only on line {last}, "
        "so lines that look like rows would become one cell"
    )
    fix = "Remove the marks if they are stray, or put the cell on one line."
    return Refusal(Problem("open_quote", cause, fix))
