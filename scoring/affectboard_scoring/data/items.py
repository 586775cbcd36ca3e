"""A track's items, split by split. Scoring one split neither sorts nor checks the others."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column, Ints
from ..contract.problems import Problem, Refusal, counted, in_challenge_file, refuse_if_any
from ..contract.splits import IGNORED
from ..tables.arrow import at_rows, compute, from_texts, in_one_piece, to_numpy
from ..tables.cells import trimmed
from ..tables.columns import missing_columns
from ..tables.ids import UNKNOWN, IdIndex
from .coverage import repeated_ids, rows_problem, unknown_ids
from .definition import DEFAULT_ID
from .keys import index_of
from .own_tables import OwnTable, OwnTables, require_columns

_ROW = "row"  # the id column of items that have none


@dataclass
class Items:
    """One split's, sorted by id, so that the order of the organizer's rows gives nothing away."""

    ids: Column
    columns: dict[str, Column]  # the group, attributes and texts; null where unknown
    spelling: str  # as the corpus writes the split
    rows: Ints | None = None  # where each stands in the table that lists them


@dataclass
class AllItems:
    """The items of all splits, one split after another."""

    id_columns: list[str]
    ids: Column
    slices: dict[str, slice]

    @property
    def id_column(self) -> str:
        """The key's first column."""
        return self.id_columns[0]

    @cached_property
    def index(self) -> IdIndex:
        """Finds an id in any split."""
        return index_of(self.ids, len(self.ids), len(self.id_columns))


class ItemList(ABC):
    """Where a track's items come from."""

    def __init__(self, tables: OwnTables, details: str | None) -> None:
        self.tables, self.data, self.splits = tables, tables.data, tables.splits
        self._details = details
        self._listed: dict[str, Items] = {}
        self._items: dict[str, Items] = {}

    @property
    @abstractmethod
    def id_columns(self) -> list[str]:
        """The names of the key's columns."""

    @abstractmethod
    def unsorted_ids(self, split: str) -> Column:
        """A split's ids, unchecked; this is quick."""

    @abstractmethod
    def _read(self, split: str) -> Items:
        """A split's items, without the details."""

    def listed(self, split: str) -> Items:
        """A split's items without their details, which labels and checks do not need."""
        if split not in self._listed:
            self._listed[split] = self._read(split)
        return self._listed[split]

    def of(self, split: str) -> Items:
        """A split's items; none for a split that the corpus lacks."""
        if split not in self._items:
            items = self.listed(split)
            if self._details and len(items.ids):
                details = self._details_of(items, split, self._details)
                items = replace(items, columns=items.columns | details)
            self._items[split] = items
        return self._items[split]

    def read_details_ahead(self, split: str) -> None:
        """Parse their table, so that `of` finds it ready. `of` also reports its faults."""
        with suppress(Refusal):
            if self._details and (table := self.tables.open(self._details, split)):
                table.read()

    @cached_property
    def all(self) -> AllItems:
        """Every split's."""
        ids = [self.of(split).ids for split in self.splits.names]
        ends = np.cumsum([0, *map(len, ids)]).tolist()
        slices = dict(zip(self.splits.names, map(slice, ends, ends[1:]), strict=True))
        return AllItems(self.id_columns, pa.concat_arrays(ids), slices)

    def other_ids(self, split: str) -> dict[str, Column]:
        """The ids of the other splits. Where files name the splits, an id may recur."""
        own, others = self.unsorted_ids(split), {}
        for name in self.splits.names:
            if name != split and len(ids := self.unsorted_ids(name)):
                ids = compute.take(ids, compute.sort_indices(ids))
                others[name] = compute.filter(ids, compute.invert(compute.is_in(ids, own)))
        return others

    def index(self, ids: Column, split: str) -> IdIndex:
        """Finds these ids of a split, and after them the other splits'."""
        everything = pa.concat_arrays([ids, *self.other_ids(split).values()])
        return index_of(everything, len(ids), len(self.id_columns))

    def rows_in(self, table: OwnTable, split: str) -> Ints:
        """Each item's row in another of the organizer's tables, or UNKNOWN."""
        return self._rows_in(table, self.listed(split), split)

    def _rows_in(self, table: OwnTable, items: Items, split: str, any_split: bool = False) -> Ints:
        if not table.key and self.data.by_position:
            return _one_for_each(table.rows_of(split), items)
        if len(table.key) < len(self.id_columns):
            raise Refusal(missing_columns(table.sheet, self.id_columns))
        trusted = table.knows_splits and not any_split
        rows = table.rows_of(split) if trusted else np.arange(len(table.ids))
        places = self.index(items.ids, split).locate(compute.take(table.ids, rows))
        parsed, position = table.read(), min(table.key.values())
        problems = _id_problems(table, rows, places, "List it among the items, or remove the row.")
        if IGNORED in self.data.splits and not trusted:  # an unknown id may be an ignored item's
            problems = [problem for problem in problems if problem.code != "unknown_id"]
        if trusted and len(astray := rows[places >= len(items.ids)]):
            cause = f"{counted(len(astray), 'row has', 'rows have')} another split than the item"
            problems.append(
                rows_problem("other_split", cause, "Make them agree.", astray, parsed, position)
            )
        refuse_if_any(problems)
        found, ours = np.full(len(items.ids), UNKNOWN), (places >= 0) & (places < len(items.ids))
        found[places[ours]] = rows[ours]
        return found

    def _details_of(self, items: Items, split: str, path: str) -> dict[str, Column]:
        wanted = [name for name in self.data.described_by if name not in items.columns]
        table = self.tables.open(path, split)
        if table is None:
            return {name: pa.nulls(len(items.ids), pa.string()) for name in wanted}
        with in_challenge_file(table.name):
            require_columns(table, wanted)
            return columns_at(table, self._rows_in(table, items, split, any_split=True))


def columns_at(table: OwnTable, rows: Ints) -> dict[str, Column]:
    """The table's describing columns at these rows; null for UNKNOWN."""
    parsed = table.read_all_if_bare()
    columns = [parsed.columns[position] for position in table.described.values()]
    if (rows != UNKNOWN).all():
        columns = at_rows(columns, rows)
    else:
        known = compute.if_else(rows != UNKNOWN, rows, None)
        columns = [compute.take(column, known) for column in columns]
    return dict(zip(table.described, map(in_one_piece, map(trimmed, columns)), strict=True))


def _one_for_each(rows: Ints, items: Items) -> Ints:
    if len(rows) != len(items.ids):
        cause = f"There are {len(rows):,} rows without ids for {len(items.ids):,} items"
        raise Refusal(Problem("missing_id", cause, "Give one row for each item, in their order."))
    return rows


class ListedItems(ItemList):
    """Items that a table lists, one a row."""

    def __init__(self, tables: OwnTables, path: str, details: str | None) -> None:
        super().__init__(tables, details)
        self._path = path

    @cached_property
    def id_columns(self) -> list[str]:
        table = self.tables.first(self._path)
        if not table.key and self.data.by_position:
            return [_ROW]
        with in_challenge_file(table.name):
            require_columns(table, self.data.id or [DEFAULT_ID])
        return self.data.id or [table.sheet.header[table.key[DEFAULT_ID]].strip() or DEFAULT_ID]

    def unsorted_ids(self, split: str) -> Column:
        table = self._table(split)
        if table is None:
            return from_texts([])
        with in_challenge_file(table.name):
            rows = table.rows_of(split)
            if not table.key:
                return from_texts(map(str, range(1, len(rows) + 1)))
            return in_one_piece(trimmed(*at_rows([table.ids], rows)))

    def _read(self, split: str) -> Items:
        table, ids = self._table(split), self.unsorted_ids(split)
        if table is None:
            return Items(ids, {}, split)
        with in_challenge_file(table.name):
            described = [] if self.data.details else self.data.described_by
            require_columns(table, [*described, *self.data.text])
            rows = table.rows_of(split)
            if table.key and not _rising(ids):
                order = to_numpy(compute.sort_indices(ids)).astype(np.intp)
                in_order = compute.take(ids, order)
                if not _rising(in_order):
                    places = to_numpy(compute.dictionary_encode(ids).indices, null=UNKNOWN)
                    raise Refusal(*_id_problems(table, rows, places, "Give each item an id."))
                if not self.data.by_position:
                    ids, rows = in_order, rows[order]
            return Items(ids, columns_at(table, rows), table.spelling(split) or split, rows)

    def _table(self, split: str) -> OwnTable | None:
        table = self.tables.open(self._path, split)
        if table and self.id_columns:
            with in_challenge_file(table.name):
                if not table.knows_splits:
                    fix = "Add it, name it in data.split_column, or write {split} in the path."
                    column = self.data.split_column or "Split"
                    raise Refusal(missing_columns(table.sheet, [column], fix))
                if self.id_columns != [_ROW]:
                    require_columns(table, self.data.id or [DEFAULT_ID])
        return table

    def _rows_in(self, table: OwnTable, items: Items, split: str, any_split: bool = False) -> Ints:
        listing = self._table(split)
        if listing and items.rows is not None and table.has_same_rows(listing):
            return items.rows
        return super()._rows_in(table, items, split, any_split)


def _rising(ids: Column) -> bool:
    """Whether each id is there, and greater than the one before."""
    if ids.null_count:
        return False
    return len(ids) < 2 or bool(compute.all(compute.less(ids[:-1], ids[1:])).as_py())


def _id_problems(table: OwnTable, rows: Ints, places: Ints, fix: str) -> list[Problem]:
    """Unknown and repeated ids among some rows, given each one's place."""
    parsed, position = table.read(), min(table.key.values())
    by_row = np.arange(len(table.ids)) + places.max(initial=0) + 1  # the other rows are all fine
    by_row[rows] = places
    return unknown_ids(by_row, parsed, position, fix) + repeated_ids(by_row, parsed, position)
