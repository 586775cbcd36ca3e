"""Read a transcript in AVEC's layout, `1.20;3.45;'ja das war gut <laughter>'`, or as a table."""

import re
from pathlib import Path

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import EXAMPLES, counted, quoted
from affectboard_scoring.tables.dialect import is_blank
from affectboard_scoring.tables.text import decode

from .transcript_table import layout_of_table, read_table
from .utterance import LONGEST_SECONDS, Utterance

_TIME = r"""\s*["']?\s*(\+?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?)\s*["']?[ \xa0]*"""
# The text is whatever follows the times. It may hold separators and apostrophes, so this is not
# quite a CSV.
_ROWS = [
    (separator, re.compile(f"{_TIME}{separator}{_TIME}{separator}(.*)")) for separator in ";\t,"
]
_ANOTHER_NUMBER = re.compile(r"""\s*"?[-+]?[\d.,]+"?\s*[;\t,]\s*["']""")
_NUMBER_CELL = re.compile(r"""(?:^|[;\t,|])["'\s]*[-+]?[\d.,:]*\d\w{0,2}["'\s]*[;\t,|]""")
_HEADER = re.compile(r"(?i)(?=.*[;\t,]).*(?:start|begin|onset)")


def read_transcript(file: Path) -> list[Utterance]:
    """In order of time. An empty file is a silent recording."""
    try:
        lines = re.split(r"\r\n|\r|\n", decode(file.read_bytes()))
    except OSError as error:
        cause = f"The file cannot be read: {error.strerror}"
        raise Refusal(Problem("unreadable", cause, "Check the path.")) from None
    layout = layout_of_table(lines)
    utterances = read_table(lines, layout) if layout else _read_avec(lines)
    return sorted(utterances, key=lambda utterance: utterance.start)


def _read_avec(lines: list[str]) -> list[Utterance]:
    """A header or a title may stand above the rows."""
    utterances: list[Utterance] = []
    above, faulty = [], []
    for number, line in enumerate(lines, 1):
        if is_blank(line):
            continue
        if utterance := _utterance(line):
            utterances.append(utterance)
        elif utterances or _NUMBER_CELL.search(line) or _is_another_header(line):
            faulty.append(f"line {number}, {quoted(line)}")
        else:
            above.append(line)
    if not utterances and (len(above) > 1 or not all(map(_HEADER.match, above))):
        faulty = faulty or [f"line {lines.index(line) + 1}, {quoted(line)}" for line in above]
    if faulty:
        lines_are = counted(len(faulty), "line is", "lines are")
        cause = f"{lines_are} not a start, a later end and a text"
        fix = (
            "Write each utterance on one line, with times in seconds, as 1.20;3.45;'ja das war "
            "gut'. Any other layout needs a header that names the columns start, end and text."
        )
        raise Refusal(Problem("not_transcript", cause, fix, faulty[:EXAMPLES], len(faulty)))
    return utterances


def _is_another_header(line: str) -> bool:
    """One with a duration in place of an end, or with more columns that would pass for words."""
    names = [name for name in re.split(r"[;\t,]", line.casefold()) if name.strip()]
    return bool(_HEADER.match(line)) and (len(names) > 3 or any("dur" in name for name in names))


def _utterance(line: str) -> Utterance | None:
    for separator, row in _ROWS:
        if match := row.fullmatch(line):
            if separator == "," and re.search(r"^\s*\d+,\d+,\d+,\d+,", line):
                return None  # decimal commas between commas
            start, end = (float(time.replace(",", ".")) for time in match.group(1, 2))
            if not start <= end < LONGEST_SECONDS or _ANOTHER_NUMBER.match(match[3]):
                return None
            text = _unquoted(match[3].strip(f" \xa0\x1a\x00{separator}"), separator)
            return None if text is None else Utterance(start, end, text)
    return None


def _unquoted(cell: str, separator: str) -> str | None:
    """None if more columns stand beside the text, since either could be the words."""
    if saved_as_csv := re.fullmatch(r'"((?:[^"]|"")*)"', cell):
        cell = saved_as_csv[1].replace('""', '"').strip()
    for mark in "'\"":
        if cell.startswith(mark) and cell.endswith(mark) and f"{mark}{separator}{mark}" not in cell:
            return cell[1:-1]
        if re.match(rf"{mark}.*{mark}\s*{separator}|[^\s{mark}]*{separator}{mark}.*{mark}$", cell):
            return None
    return cell
