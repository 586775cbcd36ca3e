"""Read, write and fuse a column of yes or no for each label."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...contract.arrays import Floats
from ...contract.problems import Problem
from ...contract.report import AnyFigure, Table, Value
from ...contract.values import Names
from ...layouts.layout import LISTS, TableCells
from ...metrics import CLASSES, YES_OR_NO
from ...tables.cells import Cells
from .. import fusion
from ..class_names import require_classes
from ..kind import Kind, Options, Ranges
from ..warnings import constant_columns
from ..yes_or_no import read_yes_or_no, write_yes_or_no
from .lists import read_lists, write_lists


class MultilabelOptions(Options, kw_only=True):
    """The keys of a multi-label track."""

    classes: Names | None = None  # with these, one column of the labels lists each row's


class Multilabel(Kind[MultilabelOptions]):
    """A yes or no for each target and row."""

    name = "multilabel"
    Options = MultilabelOptions
    offers = (YES_OR_NO, CLASSES)
    default_metric = "f1"
    fusion = f"for each label, {fusion.VOTE}"
    _list_column = "labels"

    @property
    def labels_are_numbers(self) -> bool:
        return not self.options.classes

    @property
    def takes_lists(self) -> bool:
        return bool(self.options.classes)

    def take_columns(self, columns: list[str]) -> None:
        self.targets = columns
        if classes := self.options.classes:
            require_classes(columns, classes)
            self._list_column, self.targets = columns[0], classes

    def columns(self, labels: bool) -> dict[str, bool]:
        if labels and self.options.classes:
            return {self._list_column: False}
        return super().columns(labels)

    def decode(
        self, cells: Cells, positions: dict[str, int], largest: float
    ) -> Iterator[tuple[str, Floats]]:
        if not (LISTS in positions or (cells.allow_empty and self.options.classes)):
            return super().decode(cells, positions, largest)
        ((name, position),) = positions.items()
        marks = read_lists(cells, name or "labels", position, self.targets, self.options.not_rated)
        return zip(self.targets, marks, strict=True)

    def encode(self, values: Floats, labels: bool) -> TableCells:
        if labels and self.options.classes:
            return {self._list_column: write_lists(values, self.targets)}
        return super().encode(values, labels)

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
