"""Print for people, or as JSON. Text from files and sites is never taken as markup."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

_GAP = "   "


def write_any_script() -> None:
    """Windows gives a pipe or a file a code page, which lacks most of the world's letters.

    Those get UTF-8, so that a table stays whole. A terminal that lacks a letter shows its escape.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def version_line() -> str:
    """What `--version` prints."""
    from importlib.metadata import version

    return f"Affectboard {version('affectboard')}"


def printable(text: object) -> str:
    """The text without characters that could steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in str(text))


def log_text(text: str) -> str:
    """A program's log with its tabs, but without colours or anything that steers a terminal."""
    import re

    plain = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text)
    return printable(re.sub(r"\r\n?", "\n", plain).expandtabs())


def say(text: object = "") -> None:
    """Print a line of the result."""
    print(printable(text))


def warn(text: object) -> None:
    """Print a line beside the result, on standard error."""
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    """Print the result for programs."""
    import json

    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def byte_progress(title: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. It gives a function that takes the bytes done so far."""
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(printable(title), total=total, completed=done)
        yield lambda done: bar.update(task, completed=done)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = (0,)
) -> None:
    """Columns are right-aligned, but for those in `left`."""
    table = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]

    def padded(place: int, cell: str) -> str:
        padding = " " * (widths[place] - _width(cell))
        return cell + padding if place in left else padding + cell

    lines = [_GAP.join(padded(*cell) for cell in enumerate(row)).rstrip() for row in table]
    stroke = "─" if (sys.stdout.encoding or "").lower().startswith("utf") else "-"
    lines.insert(1, stroke * (sum(widths) + len(_GAP) * (len(widths) - 1)))
    print("\n".join(lines))


def _cell(value: object) -> str:
    return "" if value is None else printable(value).replace("\n", " ")


def _width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two and an accent none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
