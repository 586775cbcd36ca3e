"""Read and write time-stamped rows."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from ...contract.arrays import Floats
from ...contract.problems import EXAMPLES, Problem, Refusal, refuse_if_any
from ...contract.values import Seconds
from ...data.coverage import foreign_ids, other_track, unknown_ids
from ...data.items import Items
from ...data.labels import Labels
from ...data.manifest import Manifest
from ...tables.sources import OWN_FILES, Source
from ...tables.writing import csv_text, number_cells
from ..numeric import NumericKind, NumericOptions
from .time_grid import TimeGrid
from .traces import Trace, header_targets, open_trace_sheets, read_traces


class ContinuousOptions(NumericOptions, kw_only=True):
    step: Seconds
    per_recording: bool = False


class Continuous(NumericKind[ContinuousOptions]):
    name = "continuous"
    Options = ContinuousOptions
    item_word = "recordings"
    reported_by_target = True

    @property
    def scores_items_apart(self) -> bool:
        return self.options.per_recording

    def read_predictions(self, source: Source, manifest: Manifest) -> Floats:
        sheets = open_trace_sheets(source, manifest.id_column, manifest.targets, manifest.limits)
        try:
            traces, problems = read_traces(
                sheets, manifest.index, manifest.id_column, manifest.targets, manifest
            )
        except Refusal as refusal:
            raise Refusal(
                *other_track(sheets[0], manifest) or _few_of_each(refusal.problems)
            ) from None
        for trace in traces:
            problems += foreign_ids(trace.recordings, trace.table, trace.name_position, manifest)
        values = _grid(manifest).fill(traces, manifest.targets, problems)
        refuse_if_any(_few_of_each(problems))
        return values

    def prediction_text(self, values: Floats, manifest: Manifest) -> str:
        names = np.repeat(manifest.ids.to_pylist(), manifest.frames).tolist()
        columns = [names, _grid(manifest).times().tolist(), *map(number_cells, values)]
        return csv_text(["name", "timestamp", *manifest.targets], columns)

    def read_labels(self, path: Path, targets: list[str] | None, items: Items) -> Labels:
        sheets = open_trace_sheets(path, items.id_column, targets or [], OWN_FILES)
        targets = targets or header_targets(sheets, items.id_column)
        if not targets:
            raise Refusal(
                Problem("missing_column", "The files have no header", "List the track's `targets`.")
            )
        traces, problems = read_traces(
            sheets, items.index, items.id_column, targets, label_range=self.label_range
        )
        for trace in traces:
            problems += unknown_ids(
                trace.recordings, trace.table, trace.name_position, "List it among the items."
            )
        refuse_if_any(_few_of_each(problems))
        grid = _grid_spanning(traces, items, self.options.step)
        values = grid.fill(traces, targets, problems)
        refuse_if_any(_few_of_each(problems))
        return Labels(targets, [], values, grid.frames, grid.starts, grid.step)

    def label_files(self, labels: Labels, path: str, items: Items) -> dict[str, str]:
        grid = TimeGrid(items.ids, labels.frames, labels.starts, self.options.step)
        rows = zip(grid.times().tolist(), *map(number_cells, labels.values), strict=True)
        files = {}
        for name, frames in zip(items.ids.to_pylist(), labels.frames.tolist(), strict=True):
            lines = (
                ";".join("" if cell is None else repr(cell) for cell in next(rows))
                for _ in range(frames)
            )
            if frames:
                files[f"{path}/{Path(name).name}.csv"] = "".join(
                    f"'{name}';{line}\n" for line in lines
                )
        return files


def _grid(manifest: Manifest) -> TimeGrid:
    return TimeGrid(manifest.ids, manifest.frames, manifest.starts, cast(float, manifest.step))


def _grid_spanning(traces: list[Trace], items: Items, step: float) -> TimeGrid:
    first, last = np.full(len(items.ids), np.inf), np.full(len(items.ids), -np.inf)
    for trace in traces:
        np.minimum.at(first, trace.recordings, trace.times)
        np.maximum.at(last, trace.recordings, trace.times)
    frames = np.where(last >= first, np.rint((last - first) / step) + 1, 0).astype(np.int64)
    if frames.sum() > 2 * sum(len(trace.times) for trace in traces):
        cause = f"The rows are much further apart than the track's step of {step:g} s"
        raise Refusal(
            Problem("off_grid", cause, "Give times in seconds, and check the track's `step`.")
        )
    return TimeGrid(items.ids, frames, np.where(frames > 0, first, 0).round(6), step)


def _few_of_each(problems: list[Problem]) -> list[Problem]:
    """An archive can repeat one mistake in every file."""
    by_code: dict[str, list[Problem]] = {}
    for problem in problems:
        by_code.setdefault(problem.code, []).append(problem)
    kept = []
    for alike in by_code.values():
        kept += alike[:EXAMPLES]
        if len(alike) > EXAMPLES:
            kept[-1] = replace(
                kept[-1],
                mend=f"{kept[-1].mend} {len(alike) - EXAMPLES:,} more files have this too.",
            )
    return kept
