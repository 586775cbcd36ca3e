"""What suits a track's kind: its scores by target, and the figures that its reports hold."""

from collections.abc import Iterator, Mapping

from django.utils.text import slugify

from affectboard_scoring.contract import report

from ...leaderboards.entries import Entry
from ...leaderboards.ranker import stored_figures
from ...leaderboards.reading import VisibleBoard
from . import figures
from .tables import Cell, Table

Files = Mapping[str, str | bytes]

_MOST_TARGETS_DRAWN = 50
_MOST_CURVES = 6
_MOST_ROWS = 100


def detail_files(board: VisibleBoard, entries: list[Entry]) -> Iterator[Files]:
    """`entries` are the leading ones, the best first."""
    if 1 < len(board.ranking.targets) <= _MOST_TARGETS_DRAWN:
        yield figures.files(figures.by_target(entries, board.metric), "targets")
    best = next((entry for entry in entries if entry.rank), entries[0])
    for figure in stored_figures(board.phase, board.name, best):
        stem = "best-" + slugify(figure.name.replace(".", "-").replace("_", "-"))
        if isinstance(figure, report.Table):
            yield _table(board, best, figure).files(stem)
        elif isinstance(figure, report.Matrix):
            if figure.drawable:
                yield figures.files(figures.confusion(figure, best.name), stem)
        elif len(figure.lines) > 1:
            yield figures.files(figures.curves(figure, figure.lines, best.name), stem)
        else:
            lines = list(_lines(board, entries[:_MOST_CURVES], figure.name))
            yield figures.files(figures.curves(figure, lines, figure.lines[0].name), stem)


def _table(board: VisibleBoard, entry: Entry, table: report.Table) -> Table:
    shown = zip(table.names[:_MOST_ROWS], table.rows, strict=False)
    rows: list[list[Cell]] = [[name, *values] for name, values in shown]
    caption = f"{board.subject.title}, {entry.name}. {table.title}."
    if len(table.names) > len(rows):
        caption += f" The first {_MOST_ROWS} of {len(table.names):,}."
    return Table(caption, table.columns, rows)


def _lines(board: VisibleBoard, entries: list[Entry], name: str) -> Iterator[report.Line]:
    """Where a figure has one line, there is room for that of several entries."""
    for entry in entries:
        for figure in stored_figures(board.phase, board.name, entry):
            if figure.name == name and isinstance(figure, report.Curves):
                yield report.Line(entry.name, figure.lines[0].x, figure.lines[0].y)
