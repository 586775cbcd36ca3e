"""What a layout does, and what it needs of the kind whose cells it holds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Protocol

from ..contract.arrays import Column, Floats
from ..data.items import ItemList
from ..data.labels import Labels, LabelSource
from ..data.manifest import Manifest
from ..data.own_tables import OwnTables
from ..tables.cells import Cells
from ..tables.members import Member
from ..tables.sources import Source

TableCells = dict[str, Sequence[object]]  # by column
LISTS = ""  # the name of a column that lists targets; no target has it


class Codec(Protocol):
    """Turns cells into values and back. With `labels`, they are the organizer's."""

    targets: list[str]
    classes: list[str]

    @property
    def takes_lists(self) -> bool:
        """Whether a submission may list each row's targets in one column, which is then LISTS."""

    def columns(self, labels: bool) -> dict[str, bool]:
        """Each column's name, and whether it is parsed as numbers."""

    def decode(
        self, cells: Cells, positions: dict[str, int], largest: float
    ) -> Iterator[tuple[str, Floats]]:
        """Each target's values from the columns at these positions, noting faults on `cells`."""

    def encode(self, values: Floats, labels: bool) -> TableCells:
        """The cells that read back as these values."""


class Layout(ABC):
    """Finds the columns, matches the rows to items, and writes them back."""

    item_word: str
    lists_items: bool  # whether a file of labels can also hold its items' texts and attributes

    def __init__(self, codec: Codec) -> None:
        self.codec = codec

    @abstractmethod
    def items_of(self, tables: OwnTables, labels: str, details: str | None) -> ItemList:
        """The items of a track that names no table of them."""

    @abstractmethod
    def label_columns(self, source: LabelSource, numeric: bool) -> list[str]:
        """The columns that can only be labels; with `numeric`, those with any number."""

    @abstractmethod
    def training_cells(self, source: LabelSource, column: str) -> Column:
        """The text of a column in the training split."""

    def parse_labels_ahead(self, source: LabelSource, split: str) -> None:  # noqa: B027
        """Do the part of `read_labels` that keeps all cores busy, if there is one."""

    @abstractmethod
    def read_labels(self, source: LabelSource, split: str) -> Labels:
        """One split's, in the order of its items."""

    @abstractmethod
    def label_files(
        self, path: str, ids: Column, leading: TableCells, labels: Labels
    ) -> dict[str, str]:
        """Texts by path. `leading` has what a table of these items starts with."""

    @abstractmethod
    def read_predictions(self, source: Source, manifest: Manifest) -> Floats:
        """Targets by rows, in the manifest's order."""

    @abstractmethod
    def prediction_text(self, values: Floats, manifest: Manifest) -> str:
        """A clean file."""

    @abstractmethod
    def files_for(self, files: list[Member], manifest: Manifest) -> list[Member]:
        """Those of an archive's files that look like this track's."""


def split_by_type(
    codec: Codec, positions: dict[str, int], labels: bool
) -> tuple[list[int], list[int]]:
    """The positions to parse as text, and those to parse as numbers."""
    numeric = codec.columns(labels) | {LISTS: False}
    texts = [position for name, position in positions.items() if not numeric[name]]
    return texts, [position for name, position in positions.items() if numeric[name]]
