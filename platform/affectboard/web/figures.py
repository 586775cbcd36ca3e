"""Lay a report's figures out for the templates in figures/."""

from dataclasses import dataclass, field
from typing import Any

from affectboard_scoring.contract.report import AnyFigure, Curves, Matrix, Table
from affectboard_scoring.contract.rounding import score_text

_MOST_ROWS = 100
_MOST_ERRORS = 30
_SHADES = 4


@dataclass(frozen=True)
class Drawn:
    figure: AnyFigure
    template: str
    rows: list[tuple[str, list[Any]]]
    columns: list[str] = field(default_factory=list)
    note: str = ""


def draw(figure: AnyFigure) -> Drawn:
    if isinstance(figure, Table):
        return _table(figure)
    if isinstance(figure, Curves):
        return _curves(figure)
    return _matrix(figure) if figure.drawable else _commonest_errors(figure)


def _table(table: Table) -> Drawn:
    shown = zip(table.names[:_MOST_ROWS], table.rows, strict=False)
    rows = [(name, [score_text(value) for value in values]) for name, values in shown]
    note = (
        f"The first {_MOST_ROWS} of {len(table.names):,}." if len(table.names) > len(rows) else ""
    )
    return Drawn(table, "figures/table.html", rows, table.columns, note)


def _curves(curves: Curves) -> Drawn:
    """Each line's points in a square of 100 by 100, whose origin is at the top."""
    rows = []
    for line in curves.lines:
        points = zip(line.x, line.y, strict=True)
        rows.append((line.name, [f"{100 * x:.2f},{100 - 100 * y:.2f}" for x, y in points]))
    return Drawn(curves, "figures/curves.html", rows)


def _matrix(matrix: Matrix) -> Drawn:
    rows = []
    for name, counts in matrix.as_dict(with_zeros=True).items():
        total = sum(counts.values())
        # Any count above zero leans towards the next shade, so that rare errors show.
        shades = [round(_SHADES * count / total + 0.3) if count else 0 for count in counts.values()]
        rows.append((name, list(zip(counts.values(), shades, strict=True))))
    return Drawn(matrix, "figures/matrix.html", rows)


def _commonest_errors(matrix: Matrix) -> Drawn:
    errors = matrix.commonest_errors(_MOST_ERRORS)
    rows = [(label, [guess, count]) for label, guess, count in errors]
    note = f"Of {len(matrix.names):,} classes, only the commonest errors are listed."
    return Drawn(matrix, "figures/table.html", rows, ["Label", "Predicted", "Items"], note)
