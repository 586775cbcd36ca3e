"""Read, write and fuse a column of yes or no for each label."""

from collections.abc import Sequence

import numpy as np

from ...contract.arrays import Floats
from ...contract.problems import Problem
from ...contract.report import AnyFigure, Table, Value
from ...metrics import CLASSES, YES_OR_NO
from ...tables.cells import Cells
from .. import fusion
from ..kind import Kind, Options, Ranges
from ..warnings import constant_columns
from ..yes_or_no import read_yes_or_no, write_yes_or_no


class Multilabel(Kind[Options]):
    """A yes or no for each target and row."""

    name = "multilabel"
    offers = (YES_OR_NO, CLASSES)
    default_metric = "f1"
    fusion = f"for each label, {fusion.VOTE}"

    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        return read_yes_or_no(cells, name, position)

    def write_column(self, values: Floats) -> Sequence[object]:
        return write_yes_or_no(values)

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        return fusion.vote(entries)

    def warnings(self, values: Floats, ranges: Ranges) -> list[Problem]:
        return constant_columns(values, self.targets, "Such a label tells no item from another.")

    def figures(self, labels: Floats, predictions: Floats) -> list[AnyFigure]:
        table = Table(
            name="labels",
            title="Precision and recall by label",
            columns=["Label", "Precision", "Recall", "F1", "Share labelled", "Share predicted"],
            names=self.targets,
            rows=list(map(_row, labels, predictions)),
        )
        return [table]


def _row(labels: Floats, predictions: Floats) -> list[Value]:
    labelled, is_yes = ~np.isnan(labels), labels == 1
    said_yes = labelled & (predictions == 1)
    rows, support, predicted = map(np.count_nonzero, (labelled, is_yes, said_yes))
    hits = np.count_nonzero(is_yes & said_yes)
    shares = [
        (hits, predicted),
        (hits, support),
        (2 * hits, support + predicted),
        (support, rows),
        (predicted, rows),
    ]
    return [float(part / whole) if whole else None for part, whole in shares]
