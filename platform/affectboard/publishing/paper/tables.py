"""One table as CSV, Markdown and LaTeX. Names stay text in each."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from anyascii import anyascii

from affectboard_scoring.contract.rounding import score_text

from ...runtime.text import spreadsheet_csv

Cell = str | int | float | None

_LINES_ON_A_PAGE = 45
# Widths are counted in digits.
_NAME_WIDTH = 30  # of a wrapped cell, which is 50 mm
_FILLED_WIDTH = 20  # of its lines on average, since they break between words
_WIDTH_ACROSS = 72  # of a page, beside the names
_GAP = 3  # between columns
_HEADING_WIDTH = 10
_SPECIALS = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "-": "-{}",
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip(
            "ßøØłŁæÆœŒ", ("ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE"), strict=True
        )
    },
}
# The accents that LaTeX sets with no package and in any font encoding.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def latex(text: str) -> str:
    """ASCII that any LaTeX compiles.

    Other scripts are transliterated, since pdfLaTeX has no glyphs for them.
    """
    return "".join(map(_latex_word, re.split(r"(\s+)", text)))


def _latex_word(word: str) -> str:
    """A line may break anywhere in a word that could be wider than its column."""
    joint = r"\hspace{0pt}" if _width(word) > _NAME_WIDTH else ""
    return joint.join(map(_latex_character, word))


def _width(text: str) -> float:
    """Never much less than LaTeX needs."""
    return sum(2.1 if c in "MWmw@%" else 1.6 if c.isupper() else 1 for c in anyascii(text))


def _latex_character(character: str) -> str:
    if character in _SPECIALS:
        return _SPECIALS[character]
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return "".join(
        _SPECIALS.get(plain, plain) for plain in anyascii(character) if plain.isprintable()
    )


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$!#])", r"\\\1", " ".join(text.split()))


@dataclass
class Table:
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    naming_columns: int = 1  # these first ones are repeated where a table is too wide for a page
    all_numeric: bool = False  # the other columns are set like numbers, even where they hold text

    def files(self, stem: str, most_rows: int | None = None) -> dict[str, str]:
        """The CSV has every row; `most_rows` limits those that are typeset."""
        shown = replace(self, rows=self.rows[:most_rows])
        if len(shown.rows) < len(self.rows):
            shown.caption += f" The first {most_rows} of {len(self.rows):,} rows."
        return {
            f"{stem}.csv": spreadsheet_csv([self.header, *self.rows]),
            f"{stem}.md": shown._markdown(),
            f"{stem}.tex": "\\clearpage\n".join(part._latex() for part in shown._narrow_parts()),
        }

    @property
    def _all_rows(self) -> list[list[Cell]]:
        return [[*self.header], *self.rows]

    def _narrow_parts(self) -> Iterator["Table"]:
        """Each has as many of the columns as fit across a page. Empty ones are left out."""
        parts: list[list[int]] = [[]]
        room: float = _WIDTH_ACROSS
        for column in range(self.naming_columns, len(self.header)):
            if self.rows and all(row[column] == "" for row in self.rows):
                continue
            cells = [_text(row[column]) for row in self.rows]
            width = max(map(_width, ["0.0000", *cells, *_heading_lines(self.header[column])]))
            width += _GAP
            if width > room and parts[-1]:
                parts.append([])
                room = _WIDTH_ACROSS
            parts[-1].append(column)
            room -= width
        for index, part in enumerate(parts):
            columns = [*range(self.naming_columns), *part]
            yield replace(
                self,
                caption=f"{self.caption} Further columns." if index else self.caption,
                header=[self.header[column] for column in columns],
                rows=[[row[column] for column in columns] for row in self.rows],
            )

    def _numeric(self) -> list[bool]:
        return [
            (self.all_numeric and column >= self.naming_columns)
            or not any(isinstance(row[column], str) for row in self.rows)
            for column in range(len(self.header))
        ]

    def _markdown(self) -> str:
        rule = ["--:" if numeric else "---" for numeric in self._numeric()]
        head, *body = (
            [markdown(c) if isinstance(c, str) else _number(c) for c in row]
            for row in self._all_rows
        )
        return f"{markdown(self.caption)}\n\n" + "".join(
            f"| {' | '.join(row)} |\n" for row in [head, rule, *body]
        )

    def _latex(self) -> str:
        head = " & ".join(map(_heading, self.header)) + r" \\"
        columns = "".join("r" if numeric else "l" for numeric in self._numeric())
        tables = []
        for index, page in enumerate(self._pages()):
            caption = latex(f"{self.caption} Continued." if index else self.caption)
            body = [" & ".join(map(_latex_cell, row)) + r" \\" for row in page]
            opening = [
                r"\begin{table}",
                r"\centering\small",
                rf"\caption{{{caption}}}",
                rf"\begin{{tabular}}{{{columns}}}",
            ]
            rows = [r"\hline", head, r"\hline", *body, r"\hline"]
            tables.append("\n".join([*opening, *rows, r"\end{tabular}", r"\end{table}", ""]))
        return "\\clearpage\n".join(tables)

    def _pages(self) -> list[list[list[Cell]]]:
        pages: list[list[list[Cell]]] = [[]]
        room = _LINES_ON_A_PAGE
        for row in self.rows:
            lines = max(math.ceil(_width(_text(cell)) / _FILLED_WIDTH) for cell in row)
            if lines > room and pages[-1]:
                pages.append([])
                room = _LINES_ON_A_PAGE
            pages[-1].append(row)
            room -= lines
        return pages


def _latex_cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return _number(cell).replace("-", "$-$")
    if _width(cell) > _NAME_WIDTH:
        return rf"\parbox[t]{{50mm}}{{\raggedright\strut {latex(cell)}\strut}}"
    # Braces keep a leading [ or * from being read as an option of the line break before it.
    return f"{{{latex(cell)}}}"


def _heading_lines(text: str) -> list[str]:
    """Several, so that a long heading does not widen its column."""
    lines = textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False)
    return [piece for line in lines for piece in textwrap.wrap(line, 2 * _HEADING_WIDTH)]


def _heading(text: str) -> str:
    lines = _heading_lines(text)
    stacked = r"\\".join(f"{{{latex(line)}}}" for line in lines)
    return rf"\shortstack{{\strut{stacked}}}" if len(lines) > 1 else stacked


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else _number(cell)


def _number(value: int | float | None) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, int) else score_text(value)
