"""Print for people, or as JSON. Text from files and sites is never taken as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from affectboard_scoring.contract.rounding import interval_text

interval = interval_text

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead.")]


def printable(text: object) -> str:
    return "".join(c if c.isprintable() or c == "\n" else " " for c in str(text))


def say(text: object = "") -> None:
    print(printable(text))


def warn(text: object) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = (0,)
) -> None:
    """Columns are right-aligned, but for those in `left`."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        table.add_column(
            Text(printable(name)), justify="left" if place in left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable("" if cell is None else cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)
