"""Read a table of features: many columns of numbers, perhaps with ids and times."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..contract.arrays import Column, Floats, Ints
from ..contract.problems import Problem, Refusal, refuse_if_any
from ..data.keys import joined, rename
from ..data.own_tables import SPEAKER_NAMES, SPLIT_NAMES
from ..layouts.traces import NAME_ALIASES
from ..tables.arrow import compute, to_numpy
from ..tables.cells import Cells, holds_numbers, trimmed
from ..tables.columns import find_columns, find_id_column
from ..tables.dialect import filled, is_number
from ..tables.names import fold
from ..tables.sheet import Sheet
from ..tables.sources import OWN_FILES, one_sheet, open_sheets

TIME_NAMES = ("timestamp", "time", "frametime", "seconds", "t", "ms")
FRAME_NAMES = ("frame", "frame_id", "frame_number", "frame_index")
_BOOKKEEPING = ("", "Unnamed: 0", "index", "start", "end", "segment_id", "face_id")
_NO_FEATURES = (*NAME_ALIASES, *SPLIT_NAMES, *SPEAKER_NAMES, *TIME_NAMES, *FRAME_NAMES)
_MISSING = r"(?i)^\s*(na|#?n/a|[-+]?nan|[-+]?inf|\?|)\s*$"
_MISSING_CELLS = ("", "na", "n/a", "#n/a", "nan", "-nan", "inf", "-inf", "?")
# The names of ComParE's 6,373 features alone are longer than a line of predictions may be.
_LIMITS = replace(OWN_FILES, longest_line=2_000_000)
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class KnownColumns:
    """What a challenge says of the columns that are no features."""

    ids: Sequence[str] = ()
    others: Collection[str] = ()
    other_names: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass
class NumberTable:
    """Its features, and what says which item and time each row is for."""

    names: list[str]
    values: NDArray[np.float32]  # rows by features; NaN where a value is missing or infinite
    ids: Column | None = None
    clocks: dict[str, Floats] = field(default_factory=dict)  # by TIME_NAMES and FRAME_NAMES
    positions: list[int] = field(default_factory=list)  # of the features among a file's columns

    def at(self, rows: Ints | slice) -> "NumberTable":
        """Some rows, without their ids."""
        clocks = {name: times[rows] for name, times in self.clocks.items()}
        return NumberTable(self.names, self.values[rows], clocks=clocks)


def open_numbers(file: Path, known: KnownColumns) -> Sheet:
    """Its header and first row."""
    names = [*known.ids, *_NO_FEATURES]
    return one_sheet(open_sheets(file, names, 1, _LIMITS, lambda cells: _is_row(cells, names)))


def read_numbers(file: Path, known: KnownColumns, ids_first: bool = False) -> NumberTable:
    """Columns of text are passed over. `ids_first` is for a table that has no header."""
    sheet = open_numbers(file, known)
    if not sheet.first_row:
        return NumberTable([], np.empty((0, 0), np.float32))
    rename(sheet, known.other_names)
    key = _key(sheet, known.ids, ids_first)
    clocks = find_columns(sheet, [*TIME_NAMES, *FRAME_NAMES], [])
    clocks = {name: position for name, position in clocks.items() if position not in key}
    candidates = [position for position in range(len(sheet.header)) if position not in key]
    if any(sheet.header):
        others = set(map(fold, [*known.ids, *_NO_FEATURES, *known.others, *_BOOKKEEPING]))
        candidates = [one for one in candidates if fold(sheet.header[one]) not in others]
    texts = [one for one in candidates if not _is_value(sheet.first_row[one])]
    table = sheet.read([*key, *texts], {*candidates, *clocks.values()} - set(texts))
    positions = [one for one in candidates if _is_feature(table.columns[one])]
    if not any(sheet.header) and positions[1:] and _counts_rows(table.columns[positions[0]]):
        del positions[0]
    if not positions:
        fix = "Give one column for each feature, and one row for each item or frame."
        raise Refusal(Problem("not_features", "There is no column of numbers", fix))
    columns = [sheet.header[one].strip() or f"column {one + 1}" for one in positions]
    cells = Cells(table, allow_empty=True)
    values = np.empty((len(table.columns[positions[0]]), len(positions)), np.float32, order="F")
    for place, (name, position) in enumerate(zip(columns, positions, strict=True)):
        values[:, place] = cells.numbers(name, position, _LARGEST)
    problems = [one for one in cells.problems() if one.code != "not_finite"]
    strict = Cells(table)
    times = {name: strict.numbers(name, position, _LARGEST) for name, position in clocks.items()}
    refuse_if_any([*problems, *strict.problems()])
    ids = trimmed(joined([table.columns[position] for position in key])) if key else None
    return NumberTable(columns, values, ids, times, positions)


def _key(sheet: Sheet, id_columns: Sequence[str], ids_first: bool) -> list[int]:
    if not any(sheet.header):
        return list(range(len(id_columns) or 1)) if ids_first else []
    if len(id_columns) > 1 and len(found := find_columns(sheet, id_columns, [])) == len(id_columns):
        return list(found.values())
    own = id_columns[0] if len(id_columns) == 1 else NAME_ALIASES[0]
    position = find_id_column(sheet, own, [], aliases=NAME_ALIASES)
    return [] if position is None else [position]


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.strip().casefold() in _MISSING_CELLS


def _is_row(cells: list[str], names: Sequence[str]) -> bool:
    """Numbers, perhaps after an id. But pandas calls nameless columns 0, 1, 2 and so on."""
    first, *others = filled(cells) or [""]
    numbers = [cell.strip() for cell in ([first, *others] if is_number(first) else others)]
    if not numbers or not all(map(_is_value, numbers)) or fold(first) in map(fold, names):
        return False
    return (len(numbers) == 1 and bool(first)) or numbers != list(map(str, range(len(numbers))))


def _counts_rows(column: Column) -> bool:
    """As pandas does in its first column."""
    if len(column) < 2 or column.type != pa.float64():
        return False
    return np.array_equal(to_numpy(column), np.arange(len(column)))


def _is_feature(column: Column) -> bool:
    if column.type == pa.float64() or holds_numbers(column):
        return True
    return bool(to_numpy(compute.match_substring_regex(column, _MISSING), null=True).all())
