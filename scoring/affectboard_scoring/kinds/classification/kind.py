"""Read, write and fuse a column of classes, which may have an order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...contract.arrays import Floats
from ...contract.problems import Problem, quoted
from ...contract.report import AnyFigure
from ...contract.values import Names, Text
from ...data.labels import LabelSource
from ...metrics import CLASSES, NUMBERS, ORDERED_CLASSES, YES_OR_NO
from ...tables.cells import Cells
from .. import fusion
from ..class_names import (
    classes_in,
    read_classes,
    require_classes,
    require_numbering,
    write_classes,
)
from ..kind import Kind, Options, Ranges
from ..not_rated import without_codes
from .figures import confusion_and_recall


class ClassOptions(Options, kw_only=True):
    """The keys of a classification track."""

    classes: Names | None = None  # by default, those in the training rows
    ordered: bool = False
    first_class_number: int | None = None
    positive: Text | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.ordered or self.positive) and not self.classes:
            raise ValueError("ordered and positive need the list of classes")
        if self.positive and self.positive not in (self.classes or []):
            raise ValueError(f"positive is {self.positive}, which is none of the classes")
        require_numbering(self.classes, self.first_class_number)


class Classification(Kind[ClassOptions]):
    """One class for each row."""

    name = "classification"
    Options = ClassOptions
    default_metric = "uar"
    numeric = False

    def __init__(self, options: ClassOptions) -> None:
        super().__init__(options)
        self.classes = options.classes or []
        self.offers = (CLASSES,)
        self.fusion = fusion.VOTE
        if options.ordered:
            self.offers += (ORDERED_CLASSES, NUMBERS)
            self.fusion = "the median class, and the lower of two middle ones"
        if options.positive:
            self.offers += (YES_OR_NO,)

    def settle(self, source: LabelSource) -> None:
        super().settle(source)
        require_classes(self.targets, None)
        if not self.classes:
            cells = self.layout.training_cells(source, self.targets[0])
            self.classes = classes_in(without_codes(cells, self.options.not_rated))
        require_classes(self.targets, self.classes)

    def settled_options(self) -> dict[str, Any]:
        return {"classes": self.classes} | self.options.as_table()

    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        return read_classes(cells, name, position, self.classes, self.options.first_class_number)

    def write_column(self, values: Floats) -> Sequence[object]:
        return write_classes(values, self.classes)

    def as_taken(self, takes: str, values: Floats, labels: bool) -> Floats:
        if takes == NUMBERS:
            return self._as_numbers(values)
        if takes != YES_OR_NO:
            return values
        is_positive = values == self.classes.index(self.options.positive or "")
        return np.where(np.isnan(values), np.nan, is_positive)

    def _as_numbers(self, places: Floats) -> Floats:
        """Classes called 1, 2 and 5 count as those numbers, and any others by their places."""
        try:
            numbers = np.array([*map(float, self.classes), np.nan])
        except ValueError:
            return places
        return numbers[np.nan_to_num(places, nan=len(self.classes)).astype(int)]

    def warnings(self, values: Floats, ranges: Ranges) -> list[Problem]:
        if values.min() != values.max():
            return []
        cause = f"Every row has the same class, {quoted(self.classes[int(values[0, 0])])}"
        fix = "That scores at chance. Check that these are your model's outputs."
        return [Problem("one_class", cause, fix)]

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        if self.options.ordered:
            return np.quantile(entries, 0.5, axis=0, method="lower")
        return fusion.vote(entries)

    def figures(self, labels: Floats, predictions: Floats) -> list[AnyFigure]:
        return confusion_and_recall(labels[0], predictions[0], self.classes)
