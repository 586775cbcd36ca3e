"""Files with one row for each item."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..contract.arrays import Column, Floats, Ints
from ..contract.problems import Problem, Refusal, in_challenge_file, refuse_if_any
from ..contract.splits import TRAIN
from ..data.coverage import foreign_ids, missing_ids, other_track, repeated_ids
from ..data.items import ItemList, ListedItems
from ..data.keys import find_key, joined, rename, taken_apart
from ..data.labels import LARGEST_LABEL, Labels, LabelSource
from ..data.manifest import Manifest
from ..data.own_tables import OwnTable, OwnTables
from ..tables.arrow import at_rows, compute, from_texts
from ..tables.cells import Cells, holds_numbers
from ..tables.columns import find_columns, missing_columns
from ..tables.dialect import filled, is_number
from ..tables.ids import ID_ALIASES, UNKNOWN
from ..tables.members import Member
from ..tables.names import fold
from ..tables.sheet import Sheet, Table
from ..tables.sources import Source, one_sheet, open_sheets
from ..tables.writing import csv_text
from .layout import LISTS, Codec, Layout, TableCells, split_by_type
from .predicted_columns import PREDICTED, predicted_columns

_NEVER_LABELS = {"", "unnamed:0", "split"}


class ItemTable(Layout):
    """Rows are matched by id and columns by name, unless the definition trusts their order."""

    item_word = "items"
    lists_items = True

    def __init__(self, codec: Codec, headerless: bool) -> None:
        super().__init__(codec)
        self._headerless = headerless

    def items_of(self, tables: OwnTables, labels: str, details: str | None) -> ItemList:
        return ListedItems(tables, labels, details)

    def label_columns(self, source: LabelSource, numeric: bool) -> list[str]:
        table = source.items.tables.first(source.path)
        used = {*table.key.values(), *table.described.values(), table.split_position}
        found = {
            name.strip(): position
            for position, name in enumerate(table.sheet.header)
            if position not in used and fold(name) not in _NEVER_LABELS
        }
        if not numeric or not found:
            return list(found)
        with in_challenge_file(table.name):
            columns = table.read(numbers=found.values()).columns
        # A column without any number holds remarks.
        return [name for name, at in found.items() if holds_numbers(columns[at])] or list(found)

    def training_cells(self, source: LabelSource, column: str) -> Column:
        table = source.items.tables.open(source.path, TRAIN, [column])
        if table is None:
            return from_texts([])
        with in_challenge_file(table.name):
            position = _label_positions(table, [column])[column]
            cells = table.read([position]).columns[position]
            rows = source.items.rows_in(table, TRAIN)
        return compute.take(cells, rows[rows != UNKNOWN])

    def parse_labels_ahead(self, source: LabelSource, split: str) -> None:
        names = list(self.codec.columns(labels=True))
        if table := source.items.tables.open(source.path, split, names):
            with in_challenge_file(table.name):
                self._parse_labels(table, names)

    def _parse_labels(self, table: OwnTable, names: list[str]) -> tuple[dict[str, int], Table]:
        positions = _label_positions(table, names)
        return positions, table.read(*split_by_type(self.codec, positions, labels=True))

    def read_labels(self, source: LabelSource, split: str) -> Labels:
        names, items = list(self.codec.columns(labels=True)), source.items
        table = items.tables.open(source.path, split, names)
        if table is None:
            return Labels.of_items(self._empty(len(items.of(split).ids)))
        with in_challenge_file(table.name):
            # Before the items, which are often in the same file, and then need no second parse.
            positions, parsed = self._parse_labels(table, names)
            rows = items.rows_in(table, split)
            found = slice(None) if (rows != UNKNOWN).all() else np.flatnonzero(rows != UNKNOWN)
            cells = Cells(_some_rows(parsed, rows[found], positions), allow_empty=True)
            values = self._empty(len(rows))
            for target, column in self.codec.decode(cells, positions, LARGEST_LABEL):
                values[self.codec.targets.index(target)][found] = column
            refuse_if_any(cells.problems())
        return Labels.of_items(values)

    def _empty(self, rows: int) -> Floats:
        return np.full((len(self.codec.targets), rows), np.nan)

    def label_files(
        self, path: str, ids: Column, leading: TableCells, labels: Labels
    ) -> dict[str, str]:
        columns = leading | self.codec.encode(labels.values, labels=True)
        return {path: csv_text(list(columns), columns.values())}

    def read_predictions(self, source: Source, manifest: Manifest) -> Floats:
        problems: list[Problem] = []
        sheet = self._open(source, manifest)
        key, targets = self._columns(sheet, manifest, problems)
        by_position = manifest.by_position and not key
        missing = [name for name in manifest.targets if name not in targets]
        if LISTS in targets:
            missing = []
        if not by_position:
            missing = [name for name in manifest.id_columns if name not in key] + missing
        if missing:
            mistaken = other_track(sheet, manifest) if len(targets) < len(manifest.targets) else []
            problems += mistaken or [missing_columns(sheet, missing)]
            if not key and not targets:
                raise Refusal(*problems)

        texts, numbers = split_by_type(self.codec, targets, labels=False)
        cells = Cells(sheet.read([*key.values(), *texts], numbers))
        problems += cells.table.problems
        places: Ints | slice = slice(None)
        if by_position:
            problems += _row_count(cells.table, manifest)
        elif len(key) == len(manifest.id_columns):
            places = _item_positions(cells.table, list(key.values()), manifest, problems)
        values = np.empty((len(manifest.targets), 0 if problems else manifest.rows))
        for target, column in self.codec.decode(cells, targets, manifest.largest_value):
            if not problems:
                values[manifest.targets.index(target)][places] = column
        refuse_if_any(problems + cells.problems())
        return values

    def _open(self, source: Source, manifest: Manifest) -> Sheet:
        own = [*manifest.id_columns, *manifest.targets]
        names = [*own, *(name for others in manifest.other_names.values() for name in others)]
        # Without a header the ids come first, unless the rows are too short to have any.
        headers = {len(own): own}
        if manifest.by_position:
            headers[len(manifest.targets)] = manifest.targets
        headings = set(map(fold, [*names, *ID_ALIASES, *PREDICTED]))

        ends_in_number = self.codec.columns(labels=False)[manifest.targets[-1]]

        def is_row(cells: list[str]) -> bool:
            cells = filled(cells)
            fits = len(cells) in headers and (is_number(cells[-1]) or not ends_in_number)
            return fits and headings.isdisjoint(map(fold, cells))

        starts_rows = is_row if self._headerless else None
        enough = len(manifest.targets) if manifest.by_position else len(own)
        sheet = one_sheet(open_sheets(source, names, enough, manifest.limits, starts_rows))
        if self._headerless and not any(sheet.header):
            named = headers.get(len(filled(sheet.first_row)), [])
            sheet.header = (*named, *sheet.header[len(named) :])
        rename(sheet, manifest.other_names)
        return sheet

    def _columns(
        self, sheet: Sheet, manifest: Manifest, problems: list[Problem]
    ) -> tuple[dict[str, int], dict[str, int]]:
        key = find_key(sheet, manifest.id_columns, problems, manifest.targets)
        named = find_columns(sheet, manifest.targets, problems)
        targets = predicted_columns(sheet, named, manifest, problems)
        others = [at for at, name in enumerate(sheet.header) if name and at not in key.values()]
        if self.codec.takes_lists and key and not targets and len(others) == 1:
            targets = {LISTS: others[0]}
        return key, targets

    def prediction_text(self, values: Floats, manifest: Manifest) -> str:
        ids = [one.to_pylist() for one in taken_apart(manifest.ids, len(manifest.id_columns))]
        columns = self.codec.encode(values, labels=False)
        return csv_text([*manifest.id_columns, *columns], [*ids, *columns.values()])

    def files_for(self, files: list[Member], manifest: Manifest) -> list[Member]:
        return [file for file in files if self._fits(replace(file), manifest)]

    def _fits(self, file: Member, manifest: Manifest) -> bool:
        """It has a column of this track and some of its ids. The check names its faults."""
        with suppress(Refusal):
            sheet = self._open([file], manifest)
            key, targets = self._columns(sheet, manifest, [])
            if not targets or len(key) < len(manifest.id_columns):
                return bool(targets) and manifest.by_position
            table = sheet.read(key.values(), [])
            places = manifest.locate(joined([table.columns[at][:100] for at in key.values()]))
            return bool(((places >= 0) & (places < len(manifest.ids))).any())
        return False


def _label_positions(table: OwnTable, names: list[str]) -> dict[str, int]:
    problems: list[Problem] = []
    positions = find_columns(table.sheet, names, problems)
    if missing := [name for name in names if name not in positions]:
        problems.append(missing_columns(table.sheet, missing))
    refuse_if_any(problems)
    return positions


def _some_rows(table: Table, rows: Ints, positions: dict[str, int]) -> Table:
    some = at_rows([table.columns[at] for at in positions.values()], rows)
    columns = dict(zip(positions.values(), some, strict=True))

    def locations(shown: Sequence[int]) -> list[str]:
        return table.locations(rows[list(shown)].tolist())

    return Table(columns, locations, separator=table.separator)


def _row_count(table: Table, manifest: Manifest) -> list[Problem]:
    count = len(next(iter(table.columns.values())))
    if count == manifest.rows:
        return []
    cause = f"The file has no ids, and {count:,} rows for {manifest.rows:,} items"
    return [Problem("missing_id", cause, "Give one row for each item, in the template's order.")]


def _item_positions(
    table: Table, key: list[int], manifest: Manifest, problems: list[Problem]
) -> Ints | slice:
    """Each row's place among the items. Messages show the whole key, in place of its first cell."""
    position, count = key[0], len(manifest.ids)
    table.columns[position] = joined([table.columns[at] for at in key])
    places = manifest.locate(table.columns[position])
    if len(places) == count and places.min() >= 0 and places.max() < count:
        if (places[1:] > places[:-1]).all():
            return slice(None)
        if (np.bincount(places) == 1).all():
            return places
    found = foreign_ids(places, table, position, manifest) + repeated_ids(places, table, position)
    absent = np.setdiff1d(np.arange(count), places)
    if len(absent) < count or not found:
        fix = f"Add a row for each of the {count:,} {manifest.split} items."
        problems += missing_ids(absent, manifest.ids, "id", fix)
    problems += found
    return places
