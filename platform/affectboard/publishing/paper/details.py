"""What suits a track's kind: its scores by target, and the figures that its reports hold."""

from collections.abc import Iterator, Mapping

from django.utils.text import slugify

from affectboard_scoring.contract import report
from affectboard_scoring.contract.splits import VALIDATION

from ...challenges.models import Phase, Track
from ...leaderboards.analysis import deciding_board
from ...leaderboards.entries import Entry
from ...leaderboards.ranker import stored_figures
from ...leaderboards.reading import VisibleBoard
from . import figures
from .tables import Cell, Table

Files = Mapping[str, str | bytes]

_MOST_TARGETS_DRAWN = 50
_MOST_CURVES = 6
_MOST_PANELS = 4
_MOST_ROWS = 100


def scored_on(phase: Phase) -> str:
    """For each caption. The pack shows the part that decides the ranking."""
    if phase.private_share:
        return f"Scored on the private part of the {phase.split} split."
    return f"Scored on the whole {phase.split} split."


def detail_files(board: VisibleBoard, entries: list[Entry]) -> Iterator[Files]:
    """`entries` are the leading ones, the best first."""
    part = scored_on(board.phase)
    if 1 < len(board.ranking.targets) <= _MOST_TARGETS_DRAWN:
        yield figures.files(figures.by_target(entries, board.metric), "targets", part)
    best = next((entry for entry in entries if entry.rank), entries[0])
    for figure in stored_figures(board.phase, board.name, best):
        stem = f"best-{_stem(figure.name)}"
        if isinstance(figure, report.Table):
            yield _table(board, best, figure).files(stem, _MOST_ROWS)
        elif isinstance(figure, report.Matrix):
            if figure.drawable:
                yield figures.files(figures.confusion(figure, best.name), stem, part)
        elif len(figure.lines) > 1:
            yield figures.files(figures.curves(figure, figure.lines, best.name), stem, part)
        else:
            lines = list(_lines(board, entries[:_MOST_CURVES], figure.name))
            yield figures.files(figures.curves(figure, lines, figure.lines[0].name), stem, part)


def baseline_confusions(phase: Phase, track: Track) -> Iterator[Files]:
    """Papers show them for the validation split, so a test phase's pack has that one too."""
    validation = phase.challenge.phases.filter(split=VALIDATION)
    by_split = {one.split: one for one in [*validation, phase] if one.has(track.slug)}
    for split, one in by_split.items():
        board = deciding_board(one, track)
        if board is None:
            continue
        found: dict[str, list[tuple[report.Matrix, str]]] = {}
        for entry in (entry for entry in board.entries if entry.system):
            for figure in stored_figures(one, board.name, entry):
                if isinstance(figure, report.Matrix) and figure.drawable:
                    found.setdefault(figure.name, []).append((figure, entry.name))
        for name, pairs in found.items():
            matrices, entries = zip(*pairs[:_MOST_PANELS], strict=True)
            drawn = figures.normalized_confusions(matrices, entries)
            yield figures.files(drawn, f"baselines-{_stem(name)}-{split}", scored_on(one))


def _stem(name: str) -> str:
    return slugify(name.replace(".", "-").replace("_", "-"))


def _table(board: VisibleBoard, entry: Entry, table: report.Table) -> Table:
    named = zip(table.names, table.rows, strict=True)
    rows: list[list[Cell]] = [[name, *values] for name, values in named]
    caption = f"{board.subject.title}, {entry.name}. {table.title}. {scored_on(board.phase)}"
    return Table(caption, table.columns, rows)


def _lines(board: VisibleBoard, entries: list[Entry], name: str) -> Iterator[report.Line]:
    """Where a figure has one line, there is room for that of several entries."""
    for entry in entries:
        for figure in stored_figures(board.phase, board.name, entry):
            if figure.name == name and isinstance(figure, report.Curves):
                yield report.Line(entry.name, figure.lines[0].x, figure.lines[0].y)
