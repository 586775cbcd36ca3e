"""Read time-stamped tables: AVEC's headerless files, one folder per target, or one table of all recordings."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...contract.arrays import Floats, Ints
from ...contract.problems import Problem, Refusal, listed, refuse_if_any
from ...data.labels import LARGEST_LABEL
from ...data.manifest import Manifest
from ...tables.cells import Cells, holds_numbers
from ...tables.columns import find_columns, find_id_column, missing_columns
from ...tables.ids import ID_ALIASES, IdIndex
from ...tables.names import fold, match_names
from ...tables.sheet import POOL, Sheet, Table
from ...tables.sources import Limits, Source, open_sheets
from ..predicted_columns import predicted_columns

TIME_NAMES = ("timestamp", "time", "frametime", "seconds", "t")
_NAME_ALIASES = tuple(dict.fromkeys(("name", "recording", "session", *ID_ALIASES)))
_LONGEST_TIME = 1e7
_TIME = re.compile(r"\s*[-+]?\d*[.,]?\d+([eE][-+]?\d+)?\s*")
_FROM_FILE_NAME = -1


@dataclass(frozen=True)
class _Columns:
    name: int
    time: int
    targets: tuple[tuple[str, int], ...]


@dataclass
class Trace:
    """The rows of the files that share a layout."""

    table: Table
    name_position: int
    time_position: int
    recordings: Ints  # places in the id index
    times: Floats
    values: dict[str, Floats]


def open_trace_sheets(
    source: Source, id_column: str, targets: list[str], limits: Limits
) -> list[Sheet]:
    names = [id_column, *_NAME_ALIASES, *TIME_NAMES, *targets]
    return open_sheets(
        source, names, 2, limits, lambda cells: len(cells) >= 3 and bool(_TIME.fullmatch(cells[1]))
    )


def header_targets(sheets: list[Sheet], id_column: str) -> list[str]:
    """Every column that is no name or time, and has a number in some file."""
    others = {"", "split", *map(fold, [id_column, *_NAME_ALIASES, *TIME_NAMES])}
    rated: dict[str, bool] = {}
    for sheet in sheets:
        unsettled = {
            position: name.strip()
            for position, name in enumerate(sheet.header)
            if fold(name) not in others and not rated.get(name.strip())
        }
        if unsettled and sheet.first_row:
            columns = sheet.read([], unsettled).columns
            rated |= {name: holds_numbers(columns[at]) for at, name in unsettled.items()}
    return [name for name in rated if rated[name]] or list(rated)


def read_traces(
    sheets: list[Sheet],
    index: IdIndex,
    id_column: str,
    targets: list[str],
    manifest: Manifest | None = None,
    label_range: tuple[float, float] | None = None,
) -> tuple[list[Trace], list[Problem]]:
    """Predictions for `manifest`, or labels if there is none."""
    largest = manifest.largest_value if manifest else LARGEST_LABEL
    problems: list[Problem] = []
    batches: list[tuple[Sheet, _Columns]] = []
    for sheet in sheets:
        try:
            columns = _find_columns(sheet, id_column, targets, manifest)
        except Refusal as refusal:
            problems += refusal.problems
            continue
        alike = columns.name != _FROM_FILE_NAME and batches and batches[-1][1] == columns
        if not (alike and batches[-1][0].absorb(sheet)):
            batches.append((sheet, columns))
    refuse_if_any(problems)

    traces = []
    for sheet, columns in batches:
        numbers = [columns.time, *(position for _, position in columns.targets)]
        table = sheet.read([] if columns.name == _FROM_FILE_NAME else [columns.name], numbers)
        cells = Cells(table, allow_empty=manifest is None)
        times = cells.numbers("time", columns.time, _LONGEST_TIME, required=True)
        values = {
            name: cells.numbers(name, position, largest) for name, position in columns.targets
        }
        for name, position in columns.targets:
            cells.require_range(name, position, values[name], label_range)
        problems += table.problems + cells.problems()
        if columns.name == _FROM_FILE_NAME:
            table.columns[columns.name] = pa.chunked_array(
                [pa.repeat(PurePosixPath(sheet.name).stem, len(times))]
            )
        names = pc.dictionary_encode(
            table.columns[columns.name], null_encoding="encode", memory_pool=POOL
        )
        places = index.locate(
            names.chunks[-1].dictionary if len(times) else pa.array([], pa.string())
        )
        recordings = np.concatenate(
            [places[:0], *(places[chunk.indices.to_numpy()] for chunk in names.chunks)]
        )
        traces.append(Trace(table, columns.name, columns.time, recordings, times, values))
    return traces, problems


def _find_columns(
    sheet: Sheet, id_column: str, targets: list[str], manifest: Manifest | None
) -> _Columns:
    if not sheet.first_row:
        cause = f"{sheet.name or 'The file'} has no rows of a name, a time and values"
        raise Refusal(Problem("empty", cause, "Add a row for each frame."))
    folders = [
        place
        for place in match_names(PurePosixPath(sheet.name).parts[:-1], targets)
        if place is not None
    ]
    folder_target = targets[folders[-1]] if folders else None
    if not any(sheet.header):
        return _by_position(sheet, targets, folder_target)

    problems: list[Problem] = []
    name = find_id_column(sheet, id_column, problems, targets, _NAME_ALIASES)
    time = next(iter(find_columns(sheet, TIME_NAMES, problems).values()), None)
    found = find_columns(sheet, targets, problems)
    if (
        folder_target
        and not found
        and (value := find_columns(sheet, ["value", "prediction", "label"], problems))
    ):
        found = {folder_target: next(iter(value.values()))}
    if manifest:
        found = predicted_columns(sheet, found, manifest, problems, folder_target)
    missing = ["name"] * (name is None and not sheet.name) + ["timestamp"] * (time is None)
    if not (folder_target and list(found) == [folder_target]):
        missing += [target for target in targets if target not in found]
    if missing or time is None:
        raise Refusal(*problems, missing_columns(sheet, missing))
    refuse_if_any(problems)
    return _Columns(_FROM_FILE_NAME if name is None else name, time, tuple(found.items()))


def _by_position(sheet: Sheet, targets: list[str], folder_target: str | None) -> _Columns:
    filled = max(position for position, cell in enumerate(sheet.first_row) if cell.strip()) - 1
    if folder_target and filled <= 1:
        targets = [folder_target]
    if filled > len(targets) or len(sheet.header) < len(targets) + 2:
        cause = f"{sheet.name or 'The file'} has no header and {len(sheet.header)} columns"
        mend = f"Without a header the columns are: name, time, {listed(targets)}."
        raise Refusal(Problem("missing_column", cause, mend))
    return _Columns(0, 1, tuple((target, position) for position, target in enumerate(targets, 2)))
