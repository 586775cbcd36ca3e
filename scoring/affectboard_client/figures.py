"""Print a report's figures. Long ones are cut; `--json` has them whole."""

from affectboard_scoring.contract.report import AnyFigure, Curves, Matrix, Table
from affectboard_scoring.contract.rounding import score_text

from .output import print_table, say

_MOST_ROWS = 30


def print_figure(figure: AnyFigure) -> None:
    """Print a table or a matrix under its title."""
    if isinstance(figure, Curves):
        return  # only `--json` and the site give them
    say(f"\n{figure.title}")
    if isinstance(figure, Table):
        _print_table(figure)
    elif figure.drawable:
        _print_matrix(figure)
    else:
        say(f"The commonest errors among {len(figure.names):,} classes; --json gives all.")
        errors = figure.commonest_errors(_MOST_ROWS)
        print_table(["Label", "Predicted", "Items"], errors, left=(0, 1))


def _print_table(table: Table) -> None:
    if len(table.names) > _MOST_ROWS:
        say(f"The first {_MOST_ROWS} of {len(table.names):,}; --json gives all.")
    shown = zip(table.names[:_MOST_ROWS], table.rows, strict=False)
    print_table(table.columns, [[name, *map(score_text, values)] for name, values in shown])


def _print_matrix(matrix: Matrix) -> None:
    say("Rows are labels, and numbered columns are predictions.")
    counts = matrix.as_dict(with_zeros=True).items()
    rows = [[f"{number} {label}", *row.values()] for number, (label, row) in enumerate(counts, 1)]
    print_table(["Label", *map(str, range(1, len(rows) + 1))], rows)
