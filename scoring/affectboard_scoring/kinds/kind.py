"""What a kind of track must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

import numpy as np

from ..contract.arrays import Floats
from ..contract.problems import Problem, Refusal
from ..contract.report import AnyFigure
from ..contract.sections import Section
from ..contract.values import Seconds, SomeNames, Text, lowered
from ..data.labels import LabelSource
from ..layouts.clock import SECONDS, Clock
from ..layouts.item_table import ItemTable
from ..layouts.layout import Layout, TableCells
from ..tables.cells import Cells
from .not_rated import without_codes

Ranges = list[tuple[float, float]]


class Options(Section, kw_only=True):
    """The keys that every kind takes. With `step`, `rate` or `time`, a row is a frame."""

    step: Seconds | None = None
    rate: Text | None = None
    time: Annotated[Literal["seconds", "milliseconds", "frames", "rows"] | None, lowered] = None
    first_frame: int = 1
    per_recording: bool = False
    headerless: bool = False
    not_rated: SomeNames = []

    def __post_init__(self) -> None:
        if self.step and self.rate:
            raise ValueError("give either step or rate")
        if self.time in ("seconds", "milliseconds") and not (self.step or self.rate):
            raise ValueError(f"times in {self.time} need step or rate")
        if self.per_recording and not self.has_frames:
            raise ValueError("per_recording needs step, rate or time")

    @property
    def has_frames(self) -> bool:
        """Whether an item has several rows."""
        return bool(self.step or self.rate or self.time)


OwnOptions = TypeVar("OwnOptions", bound=Options)


class Kind(ABC, Generic[OwnOptions]):
    """What a track's cells hold. Values pass between its methods as floats, targets by rows.

    A kind reads and writes single columns; its `layout` finds them and matches rows to items.
    """

    name: ClassVar[str]
    Options: ClassVar[type[Options]] = Options  # the keys that it adds to [[tracks]]
    default_metric: ClassVar[str]
    fusion: str  # what `fuse` does, in words
    offers: tuple[str, ...]  # what its metrics may take, such as NUMBERS; the fittest first
    numeric = True  # whether its columns are parsed as numbers, or as text

    def __init__(self, options: OwnOptions) -> None:
        self.options = options
        self.targets: list[str] = []
        self.classes: list[str] = []
        self.texts: dict[float, str] = {}  # those that it has read, by the values that they got

    @abstractmethod
    def read_column(self, cells: Cells, name: str, position: int, largest: float) -> Floats:
        """One value for each row, or NaN. Note faulty cells on `cells`.

        Labels may be empty. A prediction that is NaN, or beyond `largest`, is refused in any case.
        """

    @abstractmethod
    def write_column(self, values: Floats) -> Sequence[object]:
        """The cells that read back as these values; None for NaN, as in a template."""

    @abstractmethod
    def fuse(self, entries: Sequence[Floats]) -> Floats:
        """Late fusion of several entries, given best first."""

    def warnings(self, values: Floats, ranges: Ranges) -> list[Problem]:
        """What looks mistaken in a valid file, judged without its labels."""
        return []

    def label_faults(self, values: Floats) -> list[Problem]:
        """What is wrong with a split's labels as a whole, though each cell could be read."""
        return []

    def ranges(self, training: Callable[[], Floats]) -> Ranges:
        """For `warnings`: each target's lowest and highest label, or none at all."""
        return []

    def figures(self, labels: Floats, predictions: Floats) -> list[AnyFigure]:
        """What a report holds beside the scores. A missing label is NaN."""
        return []

    def as_taken(self, takes: str, values: Floats, labels: bool) -> Floats:
        """Labels or predictions, for a metric that takes one of `offers`."""
        return values

    def keeps_targets(self, takes: str) -> bool:
        """Whether `as_taken` gives one row for each target."""
        return True

    def settle(self, source: LabelSource) -> None:
        """Find the targets and classes that the definition leaves to the labels."""
        columns = source.targets or self.layout.label_columns(source, self.labels_are_numbers)
        if not columns:
            cause = "There is no column of labels"
            raise Refusal(Problem("missing_column", cause, "Add one for each target."))
        self.take_columns(columns)

    def take_columns(self, columns: list[str]) -> None:
        """Set the targets, given the columns of labels."""
        self.targets = columns

    @property
    def labels_are_numbers(self) -> bool:
        """If so, a column without any number is no label."""
        return self.numeric

    def settled_options(self) -> dict[str, Any]:
        """The options, with all that `settle` has found."""
        return self.options.as_table()

    def options_for_copy(self) -> dict[str, Any]:
        """For the participants' copy, whose labels are written in the clean form."""
        options = self.settled_options()
        options.pop("not_rated", None)
        return options

    @classmethod
    def options_for_metrics(cls, takes: Collection[str]) -> dict[str, Any]:
        """The options that a track gets by listing metrics that take these things."""
        return {}

    @property
    def free_metrics_take(self) -> str | None:
        """What the metrics take that the library adds unasked."""
        return self.offers[0]

    @property
    def takes_lists(self) -> bool:
        """Whether a submission may list each row's targets in one column."""
        return False

    @property
    def may_lack_labels(self) -> bool:
        """Whether the definition says that some items are not rated."""
        return bool(self.options.not_rated)

    @property
    def scores_items_apart(self) -> bool:
        """Whether each recording is scored on its own, and the scores averaged."""
        return self.options.per_recording

    def part(self, slug: str) -> tuple["AnyKind", slice]:
        """The kind of a part, and which targets are its own. The empty slug is the whole track."""
        return self, slice(None)

    def classes_of(self, target: str) -> list[str]:
        """The classes that a target's values number; none for plain numbers."""
        return self.classes

    def holds_text(self, target: str) -> bool:
        """Whether a target's values only stand for `texts`, so that their size means nothing."""
        return False

    @cached_property
    def layout(self) -> Layout:
        """How its files are laid out. A kind whose files are no tables brings its own."""
        options = self.options
        if not options.has_frames:
            return ItemTable(self, options.headerless)
        from ..layouts.frame_tables import FrameTables  # other tracks start sooner without it

        clock = Clock(options.time or SECONDS, options.first_frame)
        return FrameTables(self, clock, options.step, options.rate)

    def columns(self, labels: bool) -> dict[str, bool]:
        """Each column's name, and whether it is parsed as numbers."""
        return dict.fromkeys(self.targets, self.numeric)

    def decode(
        self, cells: Cells, positions: dict[str, int], largest: float
    ) -> Iterator[tuple[str, Floats]]:
        """Each target's values, from the columns at these positions."""
        for name, position in positions.items():
            self.blank_not_rated(cells, position)
            if not len(cells.table.columns[position]):  # as for a split that has no labels
                yield name, np.empty(0)
                continue
            values = self.read_column(cells, name, position, largest)
            if not cells.allow_empty and not self.holds_text(name):
                cells.require_scorable(name, position, values, largest)
            yield name, values

    def encode(self, values: Floats, labels: bool) -> TableCells:
        """Each column's cells."""
        return dict(zip(self.targets, map(self.write_column, values), strict=True))

    def blank_not_rated(self, cells: Cells, position: int) -> None:
        """In labels, a code for "not rated" becomes an empty cell."""
        if cells.allow_empty and self.options.not_rated:
            columns = cells.table.columns
            columns[position] = without_codes(columns[position], self.options.not_rated)


AnyKind: TypeAlias = Kind[Any]
