"""The figures that a kind adds to a report."""

import numpy as np

from affectboard_scoring import Report
from affectboard_scoring.contract.report import Curves, Line, Table
from tests.support.scorers import numbers, result_of, scorer_for


def test_figures_that_hold_numpy_values_can_be_stored(monkeypatch):
    def figures(labels, predictions):
        rows = [[np.float64(0.5), np.int64(2), np.nan]]
        line = Line("rising", np.array([0.0, 1.0]), np.array([0, 1]))
        return [
            Table(name="table", title="Table", columns=list("abcd"), names=["row"], rows=rows),
            Curves(name="curves", title="Curves", x_title="x", y_title="y", lines=[line]),
        ]

    labels, predictions = numbers(0)
    scorer = scorer_for(labels)
    monkeypatch.setattr(scorer.kind, "figures", figures)
    result = result_of(scorer, predictions)

    table, curves = Report.from_json(result.report.to_json()).figures
    assert table.rows == [[0.5, 2, None]]
    assert curves.lines == [Line("rising", [0, 1], [0, 1])]
    assert result.as_dict()["figures"][0]["rows"] == [[0.5, 2, None]]
