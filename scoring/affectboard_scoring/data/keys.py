"""An item's id may be a key of several columns. It is then kept as their cells, joined."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ..contract.arrays import Column, Ints
from ..contract.problems import Problem
from ..tables.arrow import compute, in_one_piece, to_numpy
from ..tables.cells import trimmed
from ..tables.columns import find_columns, find_id_column
from ..tables.id_forms import loosest, tidy
from ..tables.ids import UNKNOWN, IdIndex
from ..tables.names import fold
from ..tables.sheet import Sheet

_JOINT = " | "


def joined(columns: Sequence[Column]) -> Column:
    """One id for each row; null where a cell is blank."""
    if len(columns) == 1:
        return in_one_piece(columns[0])
    return in_one_piece(compute.binary_join_element_wise(*map(trimmed, columns), _JOINT))


def taken_apart(ids: Column, count: int) -> list[Column]:
    """The key's columns again."""
    if count == 1:
        return [ids]
    cells = compute.split_pattern(ids, _JOINT, max_splits=count - 1)
    return [compute.list_element(cells, place) for place in range(count)]


def as_names(ids: Column) -> Column:
    """As files are called after them: a key's cells are joined by _."""
    return compute.replace_substring(ids, _JOINT, "_")


def find_key(
    sheet: Sheet, names: Sequence[str], problems: list[Problem], taken: Sequence[str] = ()
) -> dict[str, int]:
    """The positions of those of the key's columns that are there."""
    if len(names) > 1:
        return find_columns(sheet, names, problems)
    position = find_id_column(sheet, names[0], problems, taken)
    return {} if position is None else {names[0]: position}


def rename(sheet: Sheet, other_names: Mapping[str, Sequence[str]]) -> None:
    """Give a column its own name, where the sheet has it under another only."""
    header = list(sheet.header)
    for name, others in other_names.items():
        folded = list(map(fold, header))
        there = [fold(other) for other in others if fold(other) in folded]
        if there and fold(name) not in folded:
            header = [name if fold(one) == there[0] else one for one in header]
    sheet.header = tuple(header)


class KeyIndex(IdIndex):
    """Each of a key's cells is matched as loosely as an id is. A file's name will do too."""

    def __init__(self, ids: Column, expected: int, columns: int) -> None:
        super().__init__(ids, expected)
        self._columns = columns

    def locate(self, given: Column) -> Ints:
        places = to_numpy(compute.index_in(given, self.ids, skip_nulls=True), null=UNKNOWN).copy()
        joints = to_numpy(compute.count_substring(given, _JOINT), null=0)
        is_key = joints >= self._columns - 1
        if len(rows := np.flatnonzero((places == UNKNOWN) & ~is_key)):
            places[rows] = self._by_name.locate(compute.take(given, rows))
        if len(rows := np.flatnonzero((places == UNKNOWN) & is_key)):
            keys = self._loose(compute.take(given, rows))
            found = compute.index_in(keys, self._loose_ids, skip_nulls=True)
            places[rows] = to_numpy(found, null=UNKNOWN)
        return places

    @cached_property
    def _by_name(self) -> IdIndex:
        """Without the names that two keys have, such as a_b_c."""
        return IdIndex(_unless_repeated(as_names(self.ids)), self.expected)

    @cached_property
    def _loose_ids(self) -> Column:
        return _unless_repeated(self._loose(self.ids))

    def _loose(self, ids: Column) -> Column:
        cells = (loosest(tidy(column)) for column in taken_apart(ids, self._columns))
        return compute.binary_join_element_wise(*cells, _JOINT)


def _unless_repeated(keys: Column) -> Column:
    """Null where two are the same."""
    codes = to_numpy(compute.dictionary_encode(keys).indices, null=0)
    return compute.if_else(np.bincount(codes)[codes] == 1, keys, None)


def index_of(ids: Column, expected: int, columns: int, any_folder: bool = False) -> IdIndex:
    """For ids that have this many columns, of which the `expected` leading ones come first."""
    if columns > 1:
        return KeyIndex(ids, expected, columns)
    return IdIndex(ids, expected, any_folder)
