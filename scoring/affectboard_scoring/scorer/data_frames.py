"""A report's tables as pandas DataFrames."""

import numpy as np
import pandas as pd

from ..contract.report import AnyFigure, Matrix, Report, Table


def data_frames(report: Report, breakdown: dict[str, Report]) -> dict[str, pd.DataFrame]:
    """By name. An undefined value is NaN."""
    by_target = {metric.name: metric.by_target for metric in report.metrics if metric.by_target}
    frames = {
        "metrics": pd.DataFrame({"value": report.by_metric}, dtype=float),
        "targets": pd.DataFrame(by_target, index=report.targets, dtype=float),
    }
    if breakdown:
        rows = {
            value: (part.basis.items, part.score, *(part.interval or (None, None)))
            for value, part in breakdown.items()
        }
        columns = ["items", "score", "low", "high"]
        frames["breakdown"] = pd.DataFrame.from_dict(rows, "index", columns=columns)
    return frames | {figure.name: _frame(figure) for figure in report.figures}


def _frame(figure: AnyFigure) -> pd.DataFrame:
    if isinstance(figure, Table):
        names = pd.Index(figure.names, name=figure.columns[0])
        return pd.DataFrame(figure.rows, index=names, columns=figure.columns[1:], dtype=float)
    if isinstance(figure, Matrix):
        counts = np.zeros((len(figure.names), len(figure.names)), dtype=np.int64)
        counts[figure.rows, figure.columns] = figure.counts
        labels, guesses = (pd.Index(figure.names, name=name) for name in ("label", "prediction"))
        return pd.DataFrame(counts, index=labels, columns=guesses)
    points = [
        (line.name, x, y) for line in figure.lines for x, y in zip(line.x, line.y, strict=True)
    ]
    return pd.DataFrame(points, columns=["name", figure.x_title, figure.y_title])
