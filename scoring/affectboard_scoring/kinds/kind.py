"""What a kind of track must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from ..contract.arrays import Floats
from ..contract.problems import Problem
from ..contract.report import AnyFigure
from ..contract.sections import Section
from ..data.items import Items
from ..data.labels import Labels
from ..data.manifest import Manifest
from ..tables.sources import Source

OwnOptions = TypeVar("OwnOptions", bound=Section)


class Kind(ABC, Generic[OwnOptions]):
    """Labels and predictions pass between its methods as floats, targets by rows."""

    name: ClassVar[str]
    Options: ClassVar[type[Section]] = Section  # the keys that it adds to [[tracks]]
    offers: ClassVar[tuple[str, ...]]  # what its metrics may take, such as NUMBERS
    default_metric: ClassVar[str]
    fusion: ClassVar[str]  # what `fuse` does, in words
    item_word: ClassVar[str] = "items"
    reported_by_target: ClassVar[bool] = False  # whether papers tabulate each target

    def __init__(self, options: OwnOptions) -> None:
        self.options = options

    @abstractmethod
    def read_labels(self, path: Path, targets: list[str] | None, items: Items) -> Labels:
        """The organizer's labels, or `Refusal`. Without `targets`, the files name them."""

    @abstractmethod
    def label_files(self, labels: Labels, path: str, items: Items) -> dict[str, str]:
        """For the participants' copy: the text of files at or under `path` that hold the labels."""

    @abstractmethod
    def read_predictions(self, source: Source, manifest: Manifest) -> Floats:
        """A file's values in the manifest's order, or `Refusal` with all that is wrong."""

    @abstractmethod
    def prediction_text(self, values: Floats, manifest: Manifest) -> str:
        """A file that reads back as these values. With NaN for each, it is the template."""

    @abstractmethod
    def fuse(self, entries: Sequence[Floats]) -> Floats:
        """Late fusion of several entries, given best first."""

    def warnings(self, values: Floats, manifest: Manifest) -> list[Problem]:
        """What looks mistaken in a valid file, judged without its labels."""
        return []

    def figures(self, labels: Floats, predictions: Floats, classes: list[str]) -> list[AnyFigure]:
        """What a report holds beside the scores. A missing label is NaN."""
        return []

    def options_for_copy(self, labels: Labels) -> dict[str, Any]:
        """The options that the participants' copy states."""
        return self.options.as_table()

    @property
    def label_range(self) -> tuple[float, float] | None:
        """The lowest and highest label, if the track declares them."""
        return None

    @property
    def scores_items_apart(self) -> bool:
        """Whether each item's rows are scored on their own, and the scores averaged."""
        return False
