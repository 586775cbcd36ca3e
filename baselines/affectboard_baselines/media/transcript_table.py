"""Read a transcript whose header names its columns, such as `speaker,start,end,text`."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import refuse_if_any
from affectboard_scoring.tables.cells import Cells, Fault, trimmed
from affectboard_scoring.tables.columns import find_columns, missing_columns
from affectboard_scoring.tables.dialect import Dialect, find_dialect, is_blank
from affectboard_scoring.tables.names import fold
from affectboard_scoring.tables.sheet import Sheet
from affectboard_scoring.tables.sources import open_sheet

from .utterance import LONGEST_SECONDS, Utterance


def _time_names(*words: str) -> list[str]:
    units = ("", "_s", "_sec", "_seconds", " (s)", " (sec)", " (seconds)", " [s]")
    return [f"{word}{time}{unit}" for word in words for time in ("", "_time") for unit in units]


# Where a header has several names of one kind, the earliest here is taken.
_START = _time_names("start", "begin", "onset", "tmin", "xmin", "from")
_END = _time_names("end", "stop", "offset", "tmax", "xmax", "to")
_TEXT = [
    "text",
    "transcript",
    "transcription",
    "words",
    "word",
    "sentence",
    "utterance",
    "content",
    "value",
    "annotation",
]
_SPEAKER = ["speaker", "speaker_id", "who"]
_NAMES = [*_START, *_END, *_TEXT]
_NUMBER = re.compile(r"""["'\s]*[-+]?[\d.,]*\d["'\s]*""")
_BACKWARDS = Fault(
    "not_transcript",
    "utterance starts before zero or after its end",
    "utterances start before zero or after their end",
    "Give its start and its end in seconds.",
)


def layout_of_table(lines: list[str]) -> Dialect | None:
    """None for AVEC's dialect, which has no header, or one for its own three columns."""
    if all(map(is_blank, lines)):
        return None
    dialect = find_dialect("\n".join(lines).encode(), _NAMES, 2, _has_times)
    names = [name for name in dialect.header if name.strip()]
    if not dialect.recognised or not names or dialect.separator == " ":
        return None
    first, second, *others = dialect.header
    times_lead = _is_one_of(first, _START) and _is_one_of(second, _END)
    if times_lead and len(names) == 3 and others[0] and not _is_one_of(others[0], _SPEAKER):
        return None
    return dialect


def read_table(lines: list[str], dialect: Dialect) -> list[Utterance]:
    """The utterances, in the order of their rows."""
    data = "\n".join(_with_rows_kept_apart(lines, dialect)).encode()
    sheet = open_sheet(data, _NAMES, 2)
    start, end, text = _columns(sheet)
    if not sheet.first_row:
        return []
    table = sheet.read([text], [start, end])
    cells = Cells(table)
    starts, ends = (cells.numbers(sheet.header[n], n, LONGEST_SECONDS) for n in (start, end))
    cells.note(_BACKWARDS, sheet.header[start], start, np.logical_or(starts < 0, starts > ends))
    refuse_if_any(table.problems + cells.problems())
    texts = map(_bare, trimmed(table.columns[text]).to_pylist())
    return list(map(Utterance, starts.tolist(), ends.tolist(), texts))


def _has_times(cells: list[str]) -> bool:
    return len(cells) > 2 and all(map(_NUMBER.fullmatch, cells[:2]))


def _is_one_of(name: str, names: Sequence[str]) -> bool:
    return fold(name) in map(fold, names)


def _columns(sheet: Sheet) -> list[int]:
    problems: list[Problem] = []
    found = {names[0]: find_columns(sheet, names, problems) for names in (_START, _END, _TEXT)}
    if missing := [name for name, positions in found.items() if not positions]:
        raise Refusal(missing_columns(sheet, missing))
    refuse_if_any(problems)
    return [next(iter(positions.values())) for positions in found.values()]


def _with_rows_kept_apart(lines: list[str], dialect: Dialect) -> list[str]:
    """Speech that is quoted over several turns would pass for one cell with line breaks."""
    kept, row_follows = [], True
    for line in reversed(lines):
        is_row = line.count(dialect.separator) >= len(dialect.header) - 1
        kept.append(
            _without_open_quote(line, dialect.separator) if is_row and row_follows else line
        )
        if not is_blank(line):
            row_follows = is_row
    return kept[::-1]


def _without_open_quote(line: str, separator: str) -> str:
    """Marks that do not enclose a cell within the line become part of the text."""
    try:
        next(csv.reader([line], delimiter=separator, strict=True))
    except csv.Error:
        cells = (cell.replace('"', '""') for cell in line.split(separator))
        return separator.join(f'"{cell}"' for cell in cells)
    return line


def _bare(cell: str | None) -> str:
    """Without the apostrophes that AVEC puts around a text."""
    text = cell or ""
    return text[1:-1] if text.startswith("'") and text.endswith("'") else text
