"""The organizer's tables: one file with a column of splits, or one file for each split."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np

from ..contract.arrays import Column, Ints
from ..contract.problems import Problem, Refusal, in_challenge_file, listed, refuse_if_any
from ..contract.splits import IGNORED
from ..tables.arrow import compute, in_one_piece, to_numpy
from ..tables.cells import Cells, Fault
from ..tables.columns import find_columns, missing_columns
from ..tables.ids import ID_ALIASES
from ..tables.names import fold
from ..tables.sheet import Sheet, Table
from ..tables.sources import OWN_FILES, open_sheet, open_sheets
from .definition import DEFAULT_ID, DataDefinition
from .keys import find_key, joined, rename
from .paths import Paths
from .splits import Splits

SPLIT_NAMES = ("Split", "Partition", "Split_Set", "Subset", "Set")
SPEAKER_NAMES = ("Speaker", "Speaker_ID", "Subject", "Subject_ID", "SpkrID", "Spk", "Participant")
_MOST_SPELLINGS = 1_000
_UNKNOWN_SPLIT = Fault(
    "unknown_split",
    "split is unknown",
    "splits are unknown",
    "Write Train, Val, Devel or Test, or list your own names under [data.splits].",
)


class OwnTable:
    """It is parsed once, although it may list the items and hold several tracks' labels too."""

    def __init__(
        self, name: str, sheet: Sheet, data: DataDefinition, splits: Splits, split: str | None
    ) -> None:
        self.name, self.sheet, self._splits = name, sheet, splits
        self.split = split  # that of all its rows, if the path says so
        problems: list[Problem] = []
        self.key = find_key(sheet, data.id or [DEFAULT_ID], problems)
        split_names = [] if split else [data.split_column] if data.split_column else SPLIT_NAMES
        self.split_position = next(iter(find_columns(sheet, split_names, problems).values()), None)
        self.described = find_columns(sheet, [*data.described_by, *data.text], problems)
        refuse_if_any(problems)
        self._texts = {*self.key.values(), *self.described.values()}
        if self.split_position is not None:
            self._texts.add(self.split_position)
        self._parsed: list[tuple[set[int], Table]] = []

    def read(self, texts: Collection[int] = (), numbers: Collection[int] = ()) -> Table:
        """Those columns, and all that identify or describe an item."""
        texts, numbers = {*texts, *self._texts}, set(numbers)
        for parsed_texts, table in self._parsed:
            if texts <= parsed_texts and numbers <= table.columns.keys():
                return table
        table = self.sheet.read(texts, numbers - texts)
        refuse_if_any(table.problems)
        if self._parsed and _length(table) != _length(self._parsed[0][1]):
            raise Refusal(Problem("unknown_id", "A row has labels, but no id", "Give it one."))
        self._parsed.append((texts, table))
        return table

    def read_all_if_bare(self) -> Table:
        """Without any column that identifies its rows, only all columns tell how many there are."""
        return self.read() if self.key else self.read(range(len(self.sheet.header)))

    @cached_property
    def ids(self) -> Column:
        """Each row's, as it is written."""
        cells = [self.read().columns[position] for position in self.key.values()]
        return joined(cells) if len(cells) > 1 else cells[0]

    @property
    def knows_splits(self) -> bool:
        """Whether the path or a column says which split each row is in."""
        return self.split is not None or self.split_position is not None

    def rows_of(self, split: str) -> Ints:
        """That split's rows; all rows if the table does not know their splits."""
        if self.split_position is None:
            return np.arange(_length(self.read_all_if_bare()))
        codes, names, _ = self._split_cells
        return np.flatnonzero(np.array([name == split for name in names])[codes])

    def spelling(self, split: str) -> str | None:
        """How the column of splits writes this one; None if no row has it."""
        if self.split_position is None:
            return split if split == self.split else None
        _, names, spellings = self._split_cells
        return spellings[names.index(split)].strip() if split in names else None

    def has_same_rows(self, other: "OwnTable") -> bool:
        """The same ids in the same order, and nothing that disagrees about their splits."""
        if self is other:
            return True
        if not (self.key and other.key and self.ids.equals(other.ids)):
            return False
        if self.split_position is None or other.split_position is None:
            return True
        return bool(self._split_column.equals(other._split_column))

    @property
    def _split_column(self) -> Column:
        return self.read().columns[self.split_position or 0]

    @cached_property
    def _split_cells(self) -> tuple[Ints, list[str | None], list[str]]:
        """Each row's place among the distinct cells, and for each of those its split and text."""
        encoded = in_one_piece(
            compute.dictionary_encode(self._split_column, null_encoding="encode")
        )
        spellings = [text or "" for text in encoded.dictionary[:_MOST_SPELLINGS].to_pylist()]
        names = [self._splits.spelled(text) for text in spellings]
        codes = to_numpy(encoded.indices)
        if None in names or len(encoded.dictionary) > _MOST_SPELLINGS:
            position, cells = self.split_position or 0, Cells(self.read())
            known = np.isin(codes, [place for place, name in enumerate(names) if name])
            cells.note(_UNKNOWN_SPLIT, self.sheet.header[position].strip(), position, ~known)
            raise Refusal(*cells.problems())
        return codes, [None if name == IGNORED else name for name in names], spellings


def _length(table: Table) -> int:
    return len(next(iter(table.columns.values())))


class OwnTables:
    """Opens each of the organizer's tables once."""

    def __init__(self, paths: Paths, data: DataDefinition) -> None:
        self.paths, self.data, self.splits = paths, data, Splits(data)
        self._opened: dict[tuple[str, ...], OwnTable] = {}

    def open(self, path: str, split: str, expected: Sequence[str] = ()) -> OwnTable | None:
        """The table that holds this split's rows, if any. Its header should have `expected`."""
        found = self.paths.by_split(path, self.splits)
        names = tuple(found.get(None) or found.get(split) or ())
        if names and names not in self._opened:
            with in_challenge_file(names[0]):
                sheet = self._sheet(names, expected)
                own_split = None if None in found else split
                self._opened[names] = OwnTable(names[0], sheet, self.data, self.splits, own_split)
        return self._opened.get(names)

    def first(self, path: str, expected: Sequence[str] = ()) -> OwnTable:
        """The training split's table, or else the first that there is."""
        return next(filter(None, (self.open(path, split, expected) for split in self.splits.names)))

    def _sheet(self, names: Sequence[str], expected: Sequence[str]) -> Sheet:
        first, *others = (self._one_sheet(name, expected) for name in names)
        if not all(map(first.absorb, others)):
            cause = f"The files of one split have different columns: {listed(names)}"
            raise Refusal(Problem("several_files", cause, "Give them one header, or one file."))
        rename(first, self.data.other_names)
        if self.data.group and fold(self.data.group) in map(fold, SPEAKER_NAMES):
            rename(first, {self.data.group: SPEAKER_NAMES})
        return first

    def _one_sheet(self, name: str, expected: Sequence[str]) -> Sheet:
        data, path = self.data, self.paths.locate(name)
        others = [other for others in data.other_names.values() for other in others]
        known = [*(data.id or ID_ALIASES), *SPLIT_NAMES, *data.described_by, *data.text]
        known += [*filter(None, [data.split_column]), *others, *expected]
        if not data.header:
            return open_sheet(path, known, 2)
        # A table of items may have a header of its own, beside labels that have none.
        if data.items and not expected:
            sheet = open_sheet(path, known, 2)
            named = set(map(fold, sheet.header)) & set(map(fold, known))
            if len(named) >= 2 and named - set(map(fold, data.header)):
                return sheet
        return _without_header(open_sheets(path, [], 1, OWN_FILES, _fits(data.header))[0], data)


def _fits(header: list[str]) -> Callable[[list[str]], bool]:
    names = list(map(fold, header))
    return lambda cells: len(cells) == len(names) and list(map(fold, cells)) != names


def _without_header(sheet: Sheet, data: DataDefinition) -> Sheet:
    header = tuple(data.header or ())
    if len(sheet.header) != len(header):
        cause = f"The table has {len(sheet.header)} columns, and data.header names {len(header)}"
        raise Refusal(Problem("missing_column", cause, "Make them agree."))
    sheet.header = header
    return sheet


def require_columns(table: OwnTable, names: Sequence[str]) -> None:
    """Raises `Refusal` for those of the ids and describing columns that the table lacks."""
    if missing := [name for name in names if name not in table.key | table.described]:
        raise Refusal(missing_columns(table.sheet, missing))
