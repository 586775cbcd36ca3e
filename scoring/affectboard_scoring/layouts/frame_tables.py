"""Files with one row for each frame of a recording."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa

from ..contract.arrays import Column, Floats
from ..contract.problems import (
    EXAMPLES,
    Problem,
    Refusal,
    in_challenge_file,
    refuse_if_any,
)
from ..contract.splits import IGNORED, TRAIN
from ..data.coverage import foreign_ids, other_track, unknown_ids
from ..data.items import ItemList, Items
from ..data.keys import as_names, taken_apart
from ..data.labels import Labels, LabelSource
from ..data.manifest import Manifest
from ..data.own_tables import OwnTables
from ..data.paths import EACH_SPLIT
from ..tables.arrow import compute, from_texts, in_one_piece, to_numpy
from ..tables.cells import holds_numbers
from ..tables.columns import find_columns
from ..tables.members import Member
from ..tables.names import fold
from ..tables.sheet import Sheet
from ..tables.sources import OWN_FILES, Source, files_in
from ..tables.writing import csv_text
from .clock import SECONDS, Clock
from .layout import Codec, Layout, TableCells
from .recordings import RecordingsInFiles, RecordingsInTable
from .time_grid import TimeGrid
from .traces import NAME_ALIASES, Trace, TraceReader, name_columns


class FrameTables(Layout):
    """Each recording's frames lie on a grid, which its labels set."""

    item_word = "recordings"
    lists_items = False

    def __init__(self, codec: Codec, clock: Clock, step: float | None, rate: str | None) -> None:
        super().__init__(codec)
        self.clock, self._step, self._rate = clock, step, rate

    def items_of(self, tables: OwnTables, labels: str, details: str | None) -> ItemList:
        if EACH_SPLIT not in labels:
            return RecordingsInTable(tables, labels, details)
        return RecordingsInFiles(tables, labels, details, self.clock)

    def label_columns(self, source: LabelSource, numeric: bool) -> list[str]:
        for split in source.items.splits.names:
            if len(source.items.of(split).ids) and (found := self._headed(source, split, numeric)):
                return found
        cause = "The files have no header"
        raise Refusal(Problem("missing_column", cause, "List the track's `targets`."))

    def _headed(self, source: LabelSource, split: str, numeric: bool) -> list[str]:
        """The columns of labels that one split's headers name."""
        data = source.items.data
        others = [*source.items.id_columns, *NAME_ALIASES, *self.clock.column_names]
        others += [*data.described_by, *data.text, data.split_column or ""]
        rated: dict[str, bool] = {}
        for sheet in self._label_sheets(source, split, []):
            unsettled = {
                position: name.strip()
                for position, name in enumerate(sheet.header)
                if fold(name) not in ("", "split", *map(fold, others))
                and not rated.get(name.strip())
            }
            if unsettled and sheet.first_row:
                columns = sheet.read([], unsettled).columns
                for position, name in unsettled.items():
                    rated[name] = not numeric or holds_numbers(columns[position])
        return [name for name in rated if rated[name]] or list(rated)

    def training_cells(self, source: LabelSource, column: str) -> Column:
        if (
            EACH_SPLIT not in source.path
            and source.items.tables.paths.locate(source.path).is_file()
        ):
            cause = "The classes cannot be told from the training frames alone"
            raise Refusal(Problem("class_count", cause, "List them in the track's `classes`."))
        chunks = []
        for sheet in self._label_sheets(source, TRAIN, [column]):
            for position in find_columns(sheet, [column], []).values():
                chunks.append(in_one_piece(sheet.read([position], []).columns[position]))
        return pa.concat_arrays(chunks or [from_texts([])])

    def _label_reader(self, source: LabelSource, wanted: list[str]) -> TraceReader:
        items = source.items
        return TraceReader(self.codec, self.clock, items.id_columns, items.data.other_names, wanted)

    def _label_sheets(self, source: LabelSource, split: str, wanted: list[str]) -> list[Sheet]:
        """Without the files that are called after a recording of another split."""
        items, paths = source.items, source.items.tables.paths
        found = paths.by_split(source.path, items.splits)
        names = found.get(None) or found.get(split, [])
        files = [file for name in names for file in files_in(paths.locate(name), OWN_FILES)]
        ids = items.of(split).ids
        stems = from_texts(PurePosixPath(file.name).stem for file in files)
        elsewhere = items.index(ids, split).locate(stems) >= len(ids)
        files = [file for file, foreign in zip(files, elsewhere, strict=True) if not foreign]
        return self._label_reader(source, wanted).open(files, OWN_FILES) if files else []

    def read_labels(self, source: LabelSource, split: str) -> Labels:
        items, wanted = source.items.of(split), list(self.codec.columns(labels=True))
        with in_challenge_file(source.path):
            sheets = self._label_sheets(source, split, wanted) if len(items.ids) else []
            index = source.items.index(items.ids, split)
            traces, problems = self._label_reader(source, wanted).read(sheets, index)
            # Where all splits' labels lie together, an unknown name may be an ignored recording's.
            may_be_ignored = IGNORED in source.items.data.splits and EACH_SPLIT not in source.path
            for trace in [] if may_be_ignored else traces:
                fix = "List it among the items."
                problems += unknown_ids(trace.recordings, trace.table, trace.name_position, fix)
            refuse_if_any(_few_of_each(problems))
            grid = self._grid_spanning(traces, items)
            values = grid.fill(traces, self.codec.targets, problems) if len(items.ids) else None
            refuse_if_any(_few_of_each(problems))
        if values is None:
            values = np.empty((len(self.codec.targets), 0))
        return Labels(values, grid.frames, grid.starts, grid.steps)

    def _grid_spanning(self, traces: list[Trace], items: Items) -> TimeGrid:
        count, steps = len(items.ids), self._steps(items)
        first, last, rows = np.full(count, np.inf), np.full(count, -np.inf), 0
        for trace in traces:
            ours = (trace.recordings >= 0) & (trace.recordings < count)
            np.minimum.at(first, trace.recordings[ours], trace.times[ours])
            np.maximum.at(last, trace.recordings[ours], trace.times[ours])
            rows += int(ours.sum())
        frames = np.where(last >= first, np.rint((last - first) / steps) + 1, 0).astype(np.int64)
        if frames.sum() > 2 * rows:
            cause = "The rows are much further apart than the track's step"
            fix = f"{self.clock.advice(steps)} Or correct the track's `step` and `time`."
            raise Refusal(Problem("off_grid", cause, fix))
        starts = np.where(frames > 0, first, 0).round(6)
        return TimeGrid(items.ids, frames, starts, steps, self.clock)

    def _steps(self, items: Items) -> Floats:
        if self.clock.counts_frames or not self._rate or not len(items.ids):
            return np.full(len(items.ids), 1.0 if self.clock.counts_frames else self._step or 1.0)
        with suppress(KeyError, pa.ArrowInvalid):
            rates = to_numpy(compute.cast(items.columns[self._rate], pa.float64()))
            if ((rates > 0) & (rates <= 10_000)).all():
                return 1 / rates
        cause = f"The column {self._rate} lacks some recordings' frames a second"
        raise Refusal(Problem("wrong_value", cause, "Give each a number, such as 29.97."))

    def label_files(
        self, path: str, ids: Column, leading: TableCells, labels: Labels
    ) -> dict[str, str]:
        grid = TimeGrid(ids, labels.frames, labels.starts, labels.steps, self.clock)
        columns = self.codec.encode(labels.values, labels=True)
        rows = zip(self.clock.written(grid.times()), *columns.values(), strict=True)
        as_avec = self.clock.unit == SECONDS and all(self.codec.columns(labels=True).values())
        files = {}
        recordings = zip(ids.to_pylist(), _file_names(ids), labels.frames.tolist(), strict=True)
        for name, file_name, frames in recordings:
            own = [next(rows) for _ in range(frames)]
            if not own:
                continue
            if as_avec:
                lines = (
                    ";".join("" if cell is None else repr(cell) for cell in row) for row in own
                )
                text = "".join(f"'{name}';{line}\n" for line in lines)
            else:
                header = ["name", self.clock.column_names[0], *columns]
                text = csv_text(header, [[name] * frames, *zip(*own, strict=True)])
            files[f"{path}/{file_name}.csv"] = text
        return files

    def _reader(self, manifest: Manifest) -> TraceReader:
        id_columns, names = manifest.id_columns, manifest.other_names
        return TraceReader(self.codec, self.clock, id_columns, names, manifest.targets, manifest)

    def _grid(self, manifest: Manifest) -> TimeGrid:
        return TimeGrid(manifest.ids, manifest.frames, manifest.starts, manifest.steps, self.clock)

    def read_predictions(self, source: Source, manifest: Manifest) -> Floats:
        reader = self._reader(manifest)
        sheets = reader.open(source, manifest.limits)
        try:
            traces, problems = reader.read(sheets, manifest)
        except Refusal as refusal:
            mistaken = other_track(sheets[0], manifest)
            raise Refusal(*mistaken or _few_of_each(refusal.problems)) from None
        for trace in traces:
            problems += foreign_ids(trace.recordings, trace.table, trace.name_position, manifest)
        values = self._grid(manifest).fill(traces, manifest.targets, problems)
        refuse_if_any(_few_of_each(problems))
        return values

    def prediction_text(self, values: Floats, manifest: Manifest) -> str:
        key = taken_apart(manifest.ids, len(manifest.id_columns))
        names = [np.repeat(column.to_pylist(), manifest.frames).tolist() for column in key]
        times = self.clock.written(self._grid(manifest).times())
        columns = self.codec.encode(values, labels=False)
        header = [*name_columns(manifest.id_columns), self.clock.column_names[0], *columns]
        return csv_text(header, [*names, times, *columns.values()])

    def files_for(self, files: list[Member], manifest: Manifest) -> list[Member]:
        reader, fitting = self._reader(manifest), []
        for file in files:
            with suppress(Refusal):
                reader.columns_of(reader.open([replace(file)], manifest.limits)[0])
                fitting.append(file)
        return fitting


def _file_names(ids: Column) -> list[str]:
    """One for each recording, and no two alike, although ids may have folders."""
    names = [Path(name).name for name in as_names(ids).to_pylist()]
    if len({name.casefold() for name in names}) == len(names):
        return names
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]


def _few_of_each(problems: list[Problem]) -> list[Problem]:
    """An archive can repeat one mistake in every file."""
    by_code: dict[str, list[Problem]] = {}
    for problem in problems:
        by_code.setdefault(problem.code, []).append(problem)
    kept = []
    for alike in by_code.values():
        kept += alike[:EXAMPLES]
        if len(alike) > EXAMPLES:
            more = f"{len(alike) - EXAMPLES:,} more files have this too."
            kept[-1] = replace(kept[-1], mend=f"{kept[-1].mend} {more}")
    return kept
