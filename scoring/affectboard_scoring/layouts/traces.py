"""Read tables of frames: a file for each recording, a folder for each target, or one table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import PurePosixPath
from typing import Protocol

import numpy as np
import pyarrow as pa
from msgspec import Struct

from ..contract.arrays import Column, Floats, Ints
from ..contract.problems import Problem, Refusal, listed, refuse_if_any
from ..data.keys import joined, rename
from ..data.labels import LARGEST_LABEL
from ..data.manifest import Manifest
from ..tables.arrow import compute, from_numpy, from_texts, to_numpy
from ..tables.cells import Cells
from ..tables.columns import find_columns, find_id_column, missing_columns
from ..tables.dialect import filled, is_number
from ..tables.ids import ID_ALIASES, UNKNOWN
from ..tables.members import Member
from ..tables.names import fold, match_names
from ..tables.sheet import Sheet, Table
from ..tables.sources import Limits, Source, files_in, open_sheets
from ..tables.text import as_utf8
from .clock import ROWS, Clock
from .layout import Codec, split_by_type
from .predicted_columns import predicted_columns

NAME_ALIASES = tuple(dict.fromkeys(("name", "recording", "session", "video", *ID_ALIASES)))
_LONGEST_TIME = 1e10
_TITLE_LINES = 5
_IMAGE = r"^\s*(?P<name>.+)[/\\][^/\\]*?(?P<frame>\d+)\.[A-Za-z]+\s*$"  # as video/00001.jpg
_FROM_FILE_NAME, _FROM_ORDER, _FROM_IMAGE = -1, -2, -3


class Locator(Protocol):
    """A manifest, or an index of ids."""

    def locate(self, given: Column, /) -> Ints:
        """Each recording's place, or UNKNOWN."""


class _Columns(Struct, frozen=True):
    name: int
    time: int
    values: tuple[tuple[str, int], ...]
    key: tuple[int, ...] = ()  # where several columns name the recording; the first is `name`


class Trace(Struct):
    """The rows of the files that share a layout."""

    table: Table
    name_position: int
    time_position: int
    recordings: Ints  # places in the id index
    times: Floats
    values: dict[str, Floats]


class TraceReader(Struct, frozen=True):
    """For predictions if it has a `manifest`, and otherwise for labels."""

    codec: Codec
    clock: Clock
    id_columns: list[str]
    other_names: dict[str, list[str]]
    wanted: list[str]  # the columns of values
    manifest: Manifest | None = None

    def open(self, source: Source, limits: Limits) -> list[Sheet]:
        """Every table of the source, with its header known."""
        others = [name for names in self.other_names.values() for name in names]
        names = [*self.id_columns, *NAME_ALIASES, *self.clock.column_names, *self.wanted, *others]
        if self.clock.unit != ROWS or hasattr(source, "iloc"):
            sheets = open_sheets(source, names, 2, limits, _starts_with_name_and_time)
        else:
            # One at a time, since a lone column in a .txt file would be taken for a note.
            sheets = [
                sheet
                for file in files_in(source, limits)
                for sheet in open_sheets([self._headed(file)], names, 2, limits, self._is_bare_row)
            ]
        for sheet in sheets:
            rename(sheet, self.other_names)
        return sheets

    def _is_bare_row(self, cells: list[str]) -> bool:
        return len(filled(cells)) == len(self.wanted) and all(map(is_number, filled(cells)))

    def _headed(self, file: Member) -> Member:
        """A line of the class names, above a column of their numbers, is that column's header."""
        classes = self.codec.classes
        if len(self.wanted) != 1 or not classes or file.form != "text":
            return file
        data = as_utf8(file.data)
        for line in islice(re.finditer(rb"[^\r\n]+", data), _TITLE_LINES):
            cells = filled(re.split(r"[,;\t]", line[0].decode()))
            named = [fold(cell) for cell in cells[-len(classes) :]]
            if named == list(map(fold, classes)):
                header = ",".join([*cells[: -len(classes)], self.wanted[0]]).encode()
                return replace(file, data=data[: line.start()] + header + data[line.end() :])
            if sorted(named) == sorted(map(fold, classes)):
                cause = f"{file.name or 'The file'} lists the classes in another order"
                raise Refusal(Problem("class_order", cause, f"Number them as: {listed(classes)}."))
        return file

    def read(self, sheets: list[Sheet], locator: Locator) -> tuple[list[Trace], list[Problem]]:
        """Raises `Refusal` for missing columns, and returns the faults of cells."""
        problems: list[Problem] = []
        traces = []
        for sheet, columns in self._batches(sheets):
            positions = dict(columns.values)
            texts, numbers = split_by_type(self.codec, positions, labels=self.manifest is None)
            texts += columns.key or ([columns.name] if columns.name >= 0 else [])
            numbers += [columns.time] if columns.time >= 0 else []
            cells = Cells(sheet.read(texts, numbers), allow_empty=self.manifest is None)
            if columns.time == _FROM_ORDER and not self.manifest:
                problems += _gaps(sheet)
            _add_names_and_times(cells.table, sheet, columns, self.clock)
            times = cells.numbers("time", columns.time, _LONGEST_TIME, required=True)
            largest = self.manifest.largest_value if self.manifest else LARGEST_LABEL
            values = dict(self.codec.decode(cells, positions, largest))
            problems += cells.table.problems + cells.problems()
            recordings = _recordings(cells.table.columns[columns.name], locator)
            if columns.name == _FROM_FILE_NAME and (recordings == UNKNOWN).all():
                path = PurePosixPath(sheet.name).with_suffix("").as_posix()  # as session1/left
                recordings[:] = locator.locate(from_texts([path]))
            times = self.clock.read(times)
            traces.append(Trace(cells.table, columns.name, columns.time, recordings, times, values))
        return traces, problems

    def _batches(self, sheets: list[Sheet]) -> Iterator[tuple[Sheet, _Columns]]:
        """Files that say all in their cells, in the same columns, are parsed as one."""
        problems: list[Problem] = []
        batches: list[tuple[Sheet, _Columns]] = []
        for sheet in sheets:
            try:
                columns = self.columns_of(sheet)
            except Refusal as refusal:
                problems += refusal.problems
                continue
            complete = columns.name != _FROM_FILE_NAME and columns.time != _FROM_ORDER
            alike = complete and batches and batches[-1][1] == columns
            if not (alike and batches[-1][0].absorb(sheet)):
                batches.append((sheet, columns))
        refuse_if_any(problems)
        return iter(batches)

    def columns_of(self, sheet: Sheet) -> _Columns:
        """Raises `Refusal` for a sheet that lacks some."""
        if not sheet.first_row:
            cause = f"{sheet.name or 'The file'} has no rows of a name, a time and values"
            raise Refusal(Problem("empty", cause, "Add a row for each frame."))
        folders = match_names(PurePosixPath(sheet.name).parts[:-1], self.wanted)
        in_folder = next((self.wanted[at] for at in reversed(folders) if at is not None), None)
        if not any(sheet.header):
            return self._by_position(sheet, in_folder)

        problems: list[Problem] = []
        found = find_columns(sheet, self.wanted, problems)
        if in_folder and not found:
            value = find_columns(sheet, ["value", "prediction", "label"], problems)
            found = {in_folder: next(iter(value.values()))} if value else {}
        if self.manifest:
            found = predicted_columns(sheet, found, self.manifest, problems, in_folder)
        name, time = self._name_and_time(sheet, problems)
        key = self._key(sheet, problems)
        name = key[0] if key else name
        missing = [] if name is not None else name_columns(self.id_columns)
        missing += [] if time is not None else [self.clock.column_names[0]]
        if not (in_folder and list(found) == [in_folder]):
            missing += [column for column in self.wanted if column not in found]
        if missing or name is None or time is None:
            raise Refusal(*problems, missing_columns(sheet, missing))
        refuse_if_any(problems)
        return _Columns(name, time, tuple(found.items()), key)

    def _key(self, sheet: Sheet, problems: list[Problem]) -> tuple[int, ...]:
        """The positions of a key of several columns, if the sheet has them all."""
        if len(self.id_columns) == 1:
            return ()
        found = find_columns(sheet, self.id_columns, problems)
        return tuple(found.values()) if len(found) == len(self.id_columns) else ()

    def _name_and_time(
        self, sheet: Sheet, problems: list[Problem]
    ) -> tuple[int | None, int | None]:
        time = next(iter(find_columns(sheet, self.clock.column_names, problems).values()), None)
        if time is None and self.clock.counts_frames:
            for position, cell in enumerate(sheet.first_row):
                if re.match(_IMAGE, cell):
                    return position, _FROM_IMAGE
        if len(self.id_columns) == 1:
            name = find_id_column(sheet, self.id_columns[0], problems, self.wanted, NAME_ALIASES)
        else:  # a single column of the key names no recording
            name = find_columns(sheet, ["name"], problems).get("name")
        if name is None and sheet.name:
            name = _FROM_FILE_NAME
        if time is None and self.clock.unit == ROWS and name == _FROM_FILE_NAME:
            time = _FROM_ORDER
        return name, time

    def _by_position(self, sheet: Sheet, in_folder: str | None) -> _Columns:
        wanted = self.wanted
        if self.clock.unit == ROWS and sheet.name:
            return _Columns(_FROM_FILE_NAME, _FROM_ORDER, tuple(zip(wanted, count(), strict=False)))
        values = len(filled(sheet.first_row)) - 2
        if in_folder and values <= 1:
            wanted = [in_folder]
        if values > len(wanted) or len(sheet.header) < len(wanted) + 2:
            cause = f"{sheet.name or 'The file'} has no header and {len(sheet.header)} columns"
            fix = f"Without a header the columns are: name, time, {listed(wanted)}."
            raise Refusal(Problem("missing_column", cause, fix))
        return _Columns(0, 1, tuple(zip(wanted, count(2), strict=False)))


def name_columns(id_columns: list[str]) -> list[str]:
    """The columns that name a recording in a template."""
    return list(id_columns) if len(id_columns) > 1 else ["name"]


def without_images(names: Column) -> Column:
    """The recording's name, for a path such as video/00001.jpg."""
    parts = compute.extract_regex(names, _IMAGE)
    return compute.coalesce(compute.struct_field(parts, [0]), names)


def _starts_with_name_and_time(cells: list[str]) -> bool:
    return len(cells) >= 3 and is_number(cells[1])


def _gaps(sheet: Sheet) -> list[Problem]:
    """Among labels, a blank row could be an unrated frame or none, and later frames would shift."""
    if not (place := sheet.first_gap()):
        return []
    cause = f"It is unclear whether the blank row at {place} is a frame"
    return [Problem("blank_row", cause, "Remove it, or write one of the track's `not_rated`.")]


def _add_names_and_times(table: Table, sheet: Sheet, columns: _Columns, clock: Clock) -> None:
    """Where the file has no such column, make it up from its name, its order or its images."""
    rows = len(table.columns[columns.values[0][1]])
    if columns.key:
        table.columns[columns.name] = joined([table.columns[at] for at in columns.key])
    if columns.name == _FROM_FILE_NAME:
        table.columns[columns.name] = pa.repeat(
            from_texts([PurePosixPath(sheet.name).stem])[0], rows
        )
    if columns.time == _FROM_ORDER:
        table.columns[columns.time] = from_numpy(np.arange(rows, dtype=float) + clock.first_frame)
    if columns.time == _FROM_IMAGE:
        paths = table.columns[columns.name]
        parts = compute.extract_regex(paths, _IMAGE)
        table.columns[columns.name] = without_images(paths)
        table.columns[columns.time] = compute.cast(compute.struct_field(parts, [1]), pa.float64())


def _recordings(names: Column, locator: Locator) -> Ints:
    encoded = compute.dictionary_encode(names, null_encoding="encode")
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    places = locator.locate(chunks[-1].dictionary if len(names) else from_texts([]))
    return np.concatenate([places[:0], *(places[to_numpy(chunk.indices)] for chunk in chunks)])
