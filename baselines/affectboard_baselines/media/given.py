"""Read the features that come with a challenge, item by item."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.challenge.feature_tables import known_columns
from affectboard_scoring.challenge.number_tables import KnownColumns, NumberTable, read_numbers
from affectboard_scoring.contract.arrays import Ints
from affectboard_scoring.contract.problems import counted, in_challenge_file, quoted
from affectboard_scoring.tables.arrow import from_texts

_NO_ROWS = NumberTable([], np.empty((0, 0), np.float32))


def tables_of(track: Track, medium: str) -> Iterator[NumberTable]:
    """The rows of each of the track's items; none for an item that has no features."""
    reader = FeatureReader(columns_in(track), vectors=not track.kind.options.has_frames)
    tables = track.feature_tables(medium)
    for split, items in track.items.slices.items():
        if not tables:
            yield from map(reader.read, track.media_files(medium, split))
        elif found := tables.of(split):
            with in_challenge_file(found.file.name):
                table = reader.aligned(found.table)
            yield from by_item(table, found.items, items.stop - items.start)
        else:
            yield from [_NO_ROWS] * (items.stop - items.start)


def by_item(table: NumberTable, items: Ints, count: int) -> Iterator[NumberTable]:
    """For rows that stand item after item."""
    ends = np.searchsorted(items, np.arange(count + 1)).tolist()
    return map(table.at, map(slice, ends, ends[1:]))


def columns_in(track: Track) -> KnownColumns:
    """Those that are no features. A file may well have its labels beside them."""
    known = known_columns(track.item_list)
    others = [*known.others, *track.kind.columns(labels=True)]
    return KnownColumns(known.ids, others, known.other_names)


class FeatureReader:
    """Reads files that must all have the same features: `names`, or else the first file's."""

    def __init__(self, known: KnownColumns, vectors: bool, names: list[str] | None = None) -> None:
        """With `vectors`, a single column is one vector, as numpy.savetxt writes that."""
        self.known, self.vectors, self.names = known, vectors, names
        self._positions: dict[bytes, list[int]] = {}  # of the features under a header

    def read(self, file: Path | None) -> NumberTable:
        """A table, or an array as NumPy saves it. No file, or an empty one, has no rows."""
        if file is None:
            return _NO_ROWS
        with in_challenge_file(f"{file.parent.name}/{file.name}"):
            if file.suffix.lower() == ".npy":
                return self.aligned(self._upright(_read_array(file)))
            header, _, rest = file.read_bytes().partition(b"\n")
            if not (header.strip() or rest.strip()):
                return _NO_ROWS
            if (quick := self._one_row(header, rest)) is not None:
                return quick
            table = self.aligned(self._upright(read_numbers(file, self.known)))
            if (
                table.positions
                and len(table.values) == 1
                and rest.strip()
                and b"\n" not in rest.strip()
            ):
                self._remember(header, rest, table)
            return table

    def read_items(self, file: Path, by_position: bool) -> NumberTable:
        """A table of several items. With `by_position`, rows without ids are numbered."""
        with in_challenge_file(file.name):
            table = self.aligned(read_numbers(file, self.known, ids_first=not by_position))
        if by_position and table.ids is None:
            table.ids = from_texts([f"{file.stem}-{row + 1}" for row in range(len(table.values))])
        return table

    def _upright(self, table: NumberTable) -> NumberTable:
        if self.vectors and len(table.names) == 1 and table.ids is None and not table.clocks:
            return _nameless_table(table.values.T) if len(table.values) > 1 else table
        return table

    def _remember(self, header: bytes, row: bytes, table: NumberTable) -> None:
        self._positions[header] = table.positions
        quick = self._one_row(header, row)
        if quick is None or not np.array_equal(quick.values, table.values, equal_nan=True):
            del self._positions[header]

    def _one_row(self, header: bytes, row: bytes) -> NumberTable | None:
        """A plain row under a known header. For thousands of columns, that is far quicker."""
        separator = bytes([max(b";\t,", key=header.count)])
        if header in self._positions and row.count(separator) == header.count(separator):
            with suppress(ValueError, IndexError):
                cells = np.array(row.split(separator))[self._positions[header]]
                values = cells.astype(np.float64).astype(np.float32)[None]
                return NumberTable(self.names or [], values)
        return None

    def aligned(self, table: NumberTable) -> NumberTable:
        """With its features in the order of `names`."""
        if not len(table.values):
            return table
        self.names = self.names or table.names
        if table.names == self.names:
            return table
        if len(table.names) == len(self.names) and (
            _nameless(table.names) or _nameless(self.names)
        ):
            return table
        places = {name: place for place, name in enumerate(table.names)}
        if len(places) != len(table.names) or set(places) != set(self.names):
            odd = min(set(places) ^ set(self.names), default="")
            cause = (
                f"It has {counted(len(table.names), 'feature', 'features')} where the others have "
                f"{len(self.names):,}, and {quoted(odd)} is not in both"
            )
            raise Refusal(Problem("not_features", cause, "Give all files the same columns."))
        order = [places[name] for name in self.names]
        positions = [table.positions[place] for place in order if table.positions]
        return NumberTable(self.names, table.values[:, order], table.ids, table.clocks, positions)


def _nameless(names: list[str]) -> bool:
    return all(name.startswith("column ") for name in names)


def _read_array(file: Path) -> NumberTable:
    try:
        array = np.lib.format.read_array(io.BytesIO(file.read_bytes()), allow_pickle=False)
        with np.errstate(over="ignore"):
            values = array.astype(np.float32)
    except (ValueError, TypeError, MemoryError) as error:
        fix = "Save an array of numbers with numpy.save."
        raise Refusal(Problem("not_features", f"It cannot be read ({error})", fix)) from None
    while values.ndim > 2 and len(values) == 1:  # a model's batch of one
        values = values[0]
    if values.ndim > 2:
        cause = f"Its array has the shape {values.shape}"
        raise Refusal(Problem("not_features", cause, "Save one vector, or frames by features."))
    return _nameless_table(np.atleast_2d(values)) if values.size else _NO_ROWS


def _nameless_table(values: NDArray[np.float32]) -> NumberTable:
    return NumberTable([f"column {place + 1}" for place in range(values.shape[1])], values)
