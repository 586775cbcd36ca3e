"""What a kind of track must be able to do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from ..contract.arrays import Floats, Ints
    from ..challenge.definition import TrackDefinition
    from ..tables.sources import Source
    from ..data.items import Items
    from ..data.manifest import Manifest
    from ..metrics import Metric
    from ..contract.problems import Problem
    from .tallies import Grouping, Tally

LARGEST_LABEL = 1e15


@dataclass
class Labels:
    """A track's labels for all items, in the items' order."""

    targets: list[str]
    classes: list[str]
    values: Floats  # targets by rows; NaN where there is no label
    frames: Ints  # rows per item
    starts: Floats  # the time of each item's first row

    def of(self, items: slice) -> Floats:
        first = int(self.frames[: items.start].sum())
        return self.values[:, first : first + int(self.frames[items].sum())]


class Kind(ABC):
    name: ClassVar[str]
    metrics: ClassVar[tuple[Metric, ...]]  # the first is the default
    item_word: ClassVar[str] = "items"
    reported_by_target: ClassVar[bool] = (
        False  # whether papers tabulate each target, not just the mean
    )
    fusion: ClassVar[str]  # what `fuse` does, in words
    options: ClassVar[frozenset[str]]  # the keys of challenge.toml that only some kinds take
    required_options: ClassVar[frozenset[str]] = frozenset()

    @abstractmethod
    def read_labels(self, path: Path, track: TrackDefinition, items: Items) -> Labels: ...

    @abstractmethod
    def label_files(self, labels: Labels, track: TrackDefinition, items: Items) -> dict[str, str]:
        """The text of the files that hold these labels, by path in the challenge folder."""

    @abstractmethod
    def read_predictions(self, source: Source, manifest: Manifest) -> Floats: ...

    @abstractmethod
    def prediction_text(self, values: Floats, manifest: Manifest) -> str: ...

    @abstractmethod
    def warnings(self, values: Floats, manifest: Manifest) -> list[Problem]:
        """What looks mistaken in a valid file, judged without its labels."""

    @abstractmethod
    def fuse(self, entries: Sequence[Floats]) -> Floats:
        """Late fusion of several entries, given best first."""

    @abstractmethod
    def tally(self, labels: Floats, grouping: Grouping, classes: list[str]) -> Tally: ...
