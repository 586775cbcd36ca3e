"""One table as CSV, Markdown and LaTeX. Names stay text in each."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from anyascii import anyascii

from affectboard_scoring.contract.rounding import score_text

from ...runtime.text import spreadsheet_csv

Cell = str | int | float | None

_ROWS_ON_A_PAGE = 25
_CHARACTERS_ACROSS = 78  # of a page, beside the names
_GAP = 3  # between columns, in characters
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
    return "".join(map(_latex_character, text))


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

    def files(self, stem: str) -> dict[str, str]:
        return {
            f"{stem}.csv": spreadsheet_csv([self.header, *self.rows]),
            f"{stem}.md": self._markdown(),
            f"{stem}.tex": "\\clearpage\n".join(part._latex() for part in self._narrow_parts()),
        }

    @property
    def _all_rows(self) -> list[list[Cell]]:
        return [[*self.header], *self.rows]

    def _narrow_parts(self) -> Iterator["Table"]:
        """Each has as many of the columns as fit across a page. Empty ones are left out."""
        parts: list[list[int]] = [[]]
        room = _CHARACTERS_ACROSS
        for column in range(self.naming_columns, len(self.header)):
            if self.rows and all(row[column] == "" for row in self.rows):
                continue
            width = max(map(len, ["0.0000", *_heading_lines(self.header[column])])) + _GAP
            if width > room and parts[-1]:
                parts.append([])
                room = _CHARACTERS_ACROSS
            parts[-1].append(column)
            room -= width
        for index, part in enumerate(parts):
            columns = [*range(self.naming_columns), *part]
            yield Table(
                f"{self.caption} Further columns." if index else self.caption,
                [self.header[column] for column in columns],
                [[row[column] for column in columns] for row in self.rows],
            )

    def _numeric(self) -> list[bool]:
        return [
            not any(isinstance(row[column], str) for row in self.rows)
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
        # Braces keep a cell that starts with [ or * from being read as an option of the line
        # break before it.
        head = " & ".join(map(_heading, self.header)) + r" \\"
        body = [
            " & ".join(
                f"{{{latex(c)}}}" if isinstance(c, str) else _number(c).replace("-", "$-$")
                for c in row
            )
            + r" \\"
            for row in self.rows
        ]
        longest = [
            max((len(str(row[column])) for row in self.rows), default=0)
            for column in range(len(self.header))
        ]
        columns = "".join(
            "r" if numeric else "l" if width < 28 else "p{45mm}"
            for numeric, width in zip(self._numeric(), longest, strict=True)
        )
        tables = []
        for first in range(0, max(len(body), 1), _ROWS_ON_A_PAGE):
            caption = latex(f"{self.caption} Continued." if first else self.caption)
            opening = [
                r"\begin{table}",
                r"\centering\small",
                rf"\caption{{{caption}}}",
                rf"\begin{{tabular}}{{{columns}}}",
            ]
            rows = [r"\hline", head, r"\hline", *body[first : first + _ROWS_ON_A_PAGE], r"\hline"]
            tables.append("\n".join([*opening, *rows, r"\end{tabular}", r"\end{table}", ""]))
        return "\\clearpage\n".join(tables)


def _heading_lines(text: str) -> list[str]:
    """Several, so that a long heading does not widen its column."""
    return textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False)


def _heading(text: str) -> str:
    lines = _heading_lines(text)
    stacked = r"\\".join(f"{{{latex(line)}}}" for line in lines)
    return rf"\shortstack{{\strut{stacked}}}" if len(lines) > 1 else stacked


def _number(value: int | float | None) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, int) else score_text(value)
