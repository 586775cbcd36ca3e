"""Features that lie in one table, or in one for each split, and not in a file for each item."""

import io
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from msgspec import Struct

from ..contract.arrays import Ints
from ..contract.problems import Problem, Refusal, in_challenge_file, listed
from ..data.items import ItemList
from ..data.keys import taken_apart
from ..tables.arrow import compute
from .number_tables import KnownColumns, NumberTable, read_numbers


class SplitFeatures(Struct):
    """One split's rows, item after item."""

    file: Path
    table: NumberTable
    items: Ints  # each row's place among the split's


def known_columns(items: ItemList) -> KnownColumns:
    """Those that say which item a row is, or describe it."""
    data = items.data
    others = [*data.described_by, *data.text, *filter(None, [data.split_column])]
    return KnownColumns(items.id_columns, others, data.other_names)


class FeatureTables:
    """The tables at one of the paths in `data.features`. Each is read once."""

    def __init__(self, items: ItemList, path: str) -> None:
        self._items, self._path = items, path
        self._read: dict[str, NumberTable] = {}

    @cached_property
    def _names(self) -> dict[str | None, list[str]]:
        return self._items.tables.paths.by_split(self._path, self._items.splits)

    @property
    def exist(self) -> bool:
        """False where the path leads to folders."""
        locate = self._items.tables.paths.locate
        return all(locate(name).is_file() for names in self._names.values() for name in names)

    def of(self, split: str) -> SplitFeatures | None:
        """None if no item of the split has a row. Rows of other items are passed over."""
        names = self._names.get(None) or self._names.get(split)
        if not names or not len(self._items.of(split).ids):
            return None
        with in_challenge_file(names[0]):
            if len(names) > 1:
                cause = f"One split has several tables of features: {listed(names)}"
                raise Refusal(Problem("several_files", cause, "Join them."))
            file, table = self._table(names[0])
            places = self._item_positions(table, split)
        rows = np.flatnonzero((places >= 0) & (places < len(self._items.of(split).ids)))
        rows = rows[np.argsort(places[rows], kind="stable")]
        return SplitFeatures(file, table.at(rows), places[rows]) if len(rows) else None

    def files(self, split: str) -> list[Path | None]:
        """The table for each item that has a row in it, and None for the others."""
        found, count = self.of(split), len(self._items.of(split).ids)
        if found is None:
            return [None] * count
        return [found.file if rows else None for rows in np.bincount(found.items, minlength=count)]

    def text(self, split: str, only: Ints | None = None) -> str | None:
        """For participants: written afresh, with the rows of this split's items, or `only` some."""
        if (found := self.of(split)) is None:
            return None
        names, table, items = self._items.id_columns, found.table, found.items
        if only is not None:
            rows = np.flatnonzero(np.isin(items, only))
            table, items = table.at(rows), items[rows]
        key = taken_apart(compute.take(self._items.of(split).ids, items), len(names))
        columns = [*key, *table.clocks.values(), *table.values.T]
        written = io.BytesIO()
        arrow_csv.write_csv(pa.table(columns, [*names, *table.clocks, *table.names]), written)
        return written.getvalue().decode()

    def _table(self, name: str) -> tuple[Path, NumberTable]:
        file, items = self._items.tables.paths.locate(name), self._items
        if name not in self._read:
            ids_first = not items.data.by_position
            self._read[name] = read_numbers(file, known_columns(items), ids_first)
        return file, self._read[name]

    def _item_positions(self, table: NumberTable, split: str) -> Ints:
        ids = self._items.of(split).ids
        if table.ids is not None:
            return self._items.index(ids, split).locate(table.ids)
        in_order = self._items.data.by_position and None not in self._names
        if not len(table.values) or (in_order and len(table.values) == len(ids)):
            return np.arange(len(table.values))
        cause = f"Nothing says which item each of the {len(table.values):,} rows is for"
        fix = f"Add the column {listed(self._items.id_columns)}."
        raise Refusal(Problem("missing_column", cause, fix))
