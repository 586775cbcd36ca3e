"""A track's recordings, where only its labels list them."""

from functools import cached_property
from pathlib import Path

import numpy as np

from ..contract.arrays import Column, Ints
from ..contract.problems import ChallengeError, Problem, Refusal, in_challenge_file
from ..data.definition import DEFAULT_ID, DataDefinition
from ..data.items import ItemList, Items, columns_at
from ..data.keys import joined, rename
from ..data.own_tables import OwnTable, OwnTables, require_columns
from ..tables.arrow import compute, from_texts, in_one_piece, to_numpy
from ..tables.cells import trimmed
from ..tables.columns import find_columns, find_id_column, missing_columns
from ..tables.members import could_be_table
from ..tables.sheet import Sheet
from ..tables.sources import open_sheet
from .clock import Clock
from .traces import NAME_ALIASES, without_images


class RecordingsInFiles(ItemList):
    """A split's recordings are the files in its folder of labels, or the names in its table."""

    def __init__(self, tables: OwnTables, labels: str, details: str | None, clock: Clock) -> None:
        super().__init__(tables, details)
        self._labels, self._clock = labels, clock

    @cached_property
    def id_columns(self) -> list[str]:
        return self.data.id or ["name"]

    def unsorted_ids(self, split: str) -> Column:
        paths = self.tables.paths
        found = paths.by_split(self._labels, self.splits).get(split, [])
        names = {name for path in found for name in self._names_in(paths.locate(path))}
        return from_texts(sorted(names))

    def _names_in(self, path: Path) -> list[str]:
        if path.is_dir() and len(self.id_columns) > 1:
            cause = "The files' names cannot be taken apart into the columns of data.id"
            raise ChallengeError(Problem("missing_key", cause, "Name a table in data.items."))
        if path.is_dir():
            inside = (
                file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()
            )
            return [Path(name.removesuffix(".gz")).stem for name in inside if could_be_table(name)]
        with in_challenge_file(path.name):
            sheet = open_sheet(path, [*self.id_columns, *NAME_ALIASES], 1)
            rename(sheet, self.data.other_names)
            key = self._key(sheet)
            columns = sheet.read(key, []).columns
            names = trimmed(joined([columns[position] for position in key]))
            if self._clock.counts_frames and not find_columns(sheet, self._clock.column_names, []):
                names = without_images(names)
        return list(filter(None, compute.unique(names).to_pylist()))

    def _key(self, sheet: Sheet) -> list[int]:
        if len(self.id_columns) == 1:
            return [find_id_column(sheet, self.id_columns[0], [], aliases=NAME_ALIASES) or 0]
        found = find_columns(sheet, self.id_columns, [])
        if missing := [name for name in self.id_columns if name not in found]:
            raise Refusal(missing_columns(sheet, missing))
        return list(found.values())

    def _read(self, split: str) -> Items:
        _require_details(self.data, [*self.data.described_by, *self.data.text])
        return Items(self.unsorted_ids(split), {}, split)


class RecordingsInTable(ItemList):
    """One table has all frames and their splits. A recording's first row describes it."""

    def __init__(self, tables: OwnTables, labels: str, details: str | None) -> None:
        super().__init__(tables, details)
        self._labels = labels

    @cached_property
    def id_columns(self) -> list[str]:
        return self.data.id or ["name"]

    @cached_property
    def _table(self) -> OwnTable:
        is_file = self.tables.paths.locate(self._labels).is_file()
        table = self.tables.first(self._labels) if is_file else None
        if not table or not table.knows_splits:
            cause = "Nothing says which split each recording is in"
            fix = "Name a table in data.items, or write {split} in the path of the labels."
            raise ChallengeError(Problem("missing_key", cause, fix))
        described = [] if self.data.details else self.data.described_by
        with in_challenge_file(table.name):
            require_columns(table, [*(self.data.id or [DEFAULT_ID]), *described])
        return table

    def _first_rows(self, split: str) -> tuple[Column, Ints]:
        """The split's ids in sorted order, and where each first stands."""
        with in_challenge_file(self._table.name):
            rows = self._table.rows_of(split)
            names = in_one_piece(trimmed(compute.take(self._table.ids, rows)))
        ids = compute.drop_null(compute.unique(names))
        ids = compute.take(ids, compute.sort_indices(ids))
        return ids, rows[to_numpy(compute.index_in(ids, names)).astype(np.intp)]

    def unsorted_ids(self, split: str) -> Column:
        return self._first_rows(split)[0]

    def _read(self, split: str) -> Items:
        _require_details(self.data, self.data.text)  # a text may change from frame to frame
        ids, rows = self._first_rows(split)
        return Items(ids, columns_at(self._table, rows), self._table.spelling(split) or split)


def _require_details(data: DataDefinition, columns: list[str]) -> None:
    if columns and not data.details:
        cause = f"Nothing gives the recordings' {columns[0]}"
        fix = "Name a table in data.items or data.details."
        raise ChallengeError(Problem("missing_key", cause, fix))
