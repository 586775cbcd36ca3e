"""Read labels as yes or no, or as classes, and predictions as scores."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ...contract.arrays import Floats
from ...contract.problems import Problem
from ...contract.report import AnyFigure
from ...contract.values import Names, SomeNames
from ...layouts.layout import TableCells
from ...metrics import CLASS_PROBABILITIES, CLASSES, NUMBERS, PROBABILITIES, SCORES
from ...tables.cells import Cells, Fault
from ...tables.writing import number_cells
from .. import fusion
from ..class_names import read_classes, require_classes, require_numbering, write_classes
from ..classification.figures import confusion_and_recall
from ..kind import Kind, Options, Ranges
from ..warnings import constant_columns
from ..yes_or_no import read_yes_or_no, write_yes_or_no
from .figures import curves

_ROUNDING = 0.02  # by which a row's probabilities may miss a sum of 1
_NO_PROBABILITY = Fault(
    "not_a_probability",
    "value lies outside 0 to 1",
    "values lie outside 0 to 1",
    "Give probabilities: put logits through a sigmoid or a softmax.",
)
_NO_SUM_OF_ONE = Fault(
    "not_a_probability",
    "row has probabilities that do not add up to 1",
    "rows have probabilities that do not add up to 1",
    "Put the outputs through a softmax.",
)


class DetectionOptions(Options, kw_only=True):
    """The keys of a detection track."""

    classes: Names | None = None  # with these, a file has one probability for each
    first_class_number: int | None = None
    positive: SomeNames = []
    negative: SomeNames = []
    probabilities: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.positive) != bool(self.negative) or (self.positive and self.classes):
            raise ValueError("give both positive and negative, or classes, or none of them")
        require_numbering(self.classes, self.first_class_number)


class Detection(Kind[DetectionOptions]):
    """With classes, each is a target, and one column of labels says which of them is the yes."""

    name = "detection"
    Options = DetectionOptions
    default_metric = "auc"

    def __init__(self, options: DetectionOptions) -> None:
        super().__init__(options)
        self._label_column = "label"
        self._gives_probabilities = options.probabilities or bool(options.classes)
        self.offers, self.fusion = (SCORES,), "the mean of the scores' ranks"
        if options.classes:
            self.offers += (CLASS_PROBABILITIES, CLASSES)
        if self._gives_probabilities:
            self.offers += (PROBABILITIES, NUMBERS)
            self.fusion = fusion.MEAN

    @classmethod
    def options_for_metrics(cls, takes: Collection[str]) -> dict[str, Any]:
        return {"probabilities": True} if {PROBABILITIES, NUMBERS} & set(takes) else {}

    @property
    def labels_are_numbers(self) -> bool:
        return not (self.options.classes or self.options.positive)

    def take_columns(self, columns: list[str]) -> None:
        self.targets = columns
        if classes := self.options.classes:
            require_classes(columns, classes)
            self._label_column, self.targets, self.classes = columns[0], classes, classes

    def classes_of(self, target: str) -> list[str]:
        return []

    def options_for_copy(self) -> dict[str, Any]:
        options = super().options_for_copy()
        return {name: options[name] for name in options if name not in ("positive", "negative")}

    def columns(self, labels: bool) -> dict[str, bool]:
        if labels and self.options.classes:
            return {self._label_column: False}
        return dict.fromkeys(self.targets, not (labels and self.options.positive))

    def decode(
        self, cells: Cells, positions: dict[str, int], largest: float
    ) -> Iterator[tuple[str, Floats]]:
        classes = self.options.classes
        if not classes:
            return super().decode(cells, positions, largest)
        if not cells.allow_empty:
            return self._probabilities(cells, positions, largest)
        ((name, position),) = positions.items()
        self.blank_not_rated(cells, position)
        codes = read_classes(cells, name, position, classes, self.options.first_class_number)
        marks = (np.where(np.isnan(codes), np.nan, codes == place) for place in range(len(classes)))
        return zip(classes, marks, strict=True)

    def _probabilities(
        self, cells: Cells, positions: dict[str, int], largest: float
    ) -> Iterator[tuple[str, Floats]]:
        columns = dict(super().decode(cells, positions, largest))
        if len(columns) == len(self.targets):
            name, total = next(iter(columns)), np.sum(list(columns.values()), axis=0)
            cells.note(_NO_SUM_OF_ONE, name, positions[name], np.abs(total - 1) > _ROUNDING)
        return iter(columns.items())

    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        options = self.options
        if cells.allow_empty and options.positive:
            return read_yes_or_no(cells, name, position, options.negative, options.positive)
        if cells.allow_empty:
            return read_yes_or_no(cells, name, position)
        values = cells.numbers(name, position, largest)
        if self._gives_probabilities:
            cells.note(_NO_PROBABILITY, name, position, (values < 0) | (values > 1))
        return values

    def write_column(self, values: Floats) -> Sequence[object]:
        return number_cells(values)

    def encode(self, values: Floats, labels: bool) -> TableCells:
        if not labels:
            return super().encode(values, labels)
        if self.options.classes:
            return {self._label_column: write_classes(_likeliest(values)[0], self.targets)}
        return dict(zip(self.targets, map(write_yes_or_no, values), strict=True))

    def as_taken(self, takes: str, values: Floats, labels: bool) -> Floats:
        return _likeliest(values) if takes == CLASSES else values

    def keeps_targets(self, takes: str) -> bool:
        return takes != CLASSES

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        if self._gives_probabilities:
            return fusion.mean(entries)
        # Teams' scores share no scale, but their ranks do.
        return fusion.mean([np.array(list(map(_ranks, entry))) for entry in entries])

    def warnings(self, values: Floats, ranges: Ranges) -> list[Problem]:
        constant = constant_columns(values, self.targets, "A constant scores at chance.")
        if constant or not np.isin(values, (0, 1)).all():
            return constant
        fix = "Send your model's scores instead: decisions throw away their order."
        return [Problem("decisions", "Every value is 0 or 1", fix)]

    def figures(self, labels: Floats, predictions: Floats) -> list[AnyFigure]:
        figures = curves(labels, predictions, self.targets)
        if self.options.classes:
            truth, guess = _likeliest(labels)[0], _likeliest(predictions)[0]
            figures += confusion_and_recall(truth, guess, self.targets)
        return figures


def _likeliest(values: Floats) -> Floats:
    """From one row for each class to one row of classes. The first of equals wins."""
    return np.where(np.isnan(values[0]), np.nan, values.argmax(axis=0))[None]


def _ranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[places] / len(values)
