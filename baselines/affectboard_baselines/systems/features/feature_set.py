"""One set of given features on a track: read once into a file, and fitted with a linear head."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.challenge.number_tables import NumberTable
from affectboard_scoring.contract.arrays import Ints, Mask
from affectboard_scoring.contract.problems import EXAMPLES
from affectboard_scoring.contract.splits import TRAIN

from ...digests import digest, file_digests
from ...heads.linear import Fitted, fit_rows
from ...media.given import columns_in, tables_of
from ...system import ITEMS, NUMBERED, rows_of
from ...task import Task
from ...workspace import Workspace
from .rows import Frames, Matrix, Timing, delayed, in_milliseconds, on_frames, own_times, pooled

_DELAYS = [0.5 * number for number in range(13)]  # in seconds
_WINDOWS = [0.0, 0.5, 1.0, 2.0, 4.0, 8.0]
_USUAL_RATE = 30  # frames a second, to make those into frames where a track has no times
_MOST_VALUES = 2**27  # of frames to learn from; beyond that, neighbours add little
_MOST_PROBE_VALUES = 2**22
_MOST_PROBES = 34
_FIRST_ITEMS = 20


class FeatureSet:
    def __init__(self, medium: str, track: Track, task: Task, workspace: Workspace) -> None:
        self.medium, self.track, self.task, self.workspace = medium, track, task, workspace
        self.name = medium.removeprefix("features-")
        self.layout = rows_of(track.spec)
        self._ends = np.concatenate([[0], task.frames.cumsum()])

    @cached_property
    def digest(self) -> str:
        """Changes with the files, and with the rows that are made of them."""
        task, files = self.task, self.track.media_files(self.medium)
        distinct = list(dict.fromkeys(files))
        digests = dict(zip(distinct, file_digests(distinct, self.workspace), strict=True))
        layout = [self.layout, *(one.tolist() for one in (task.frames, task.starts, task.steps))]
        known = asdict(columns_in(self.track))
        return digest([digests[file] for file in files], task.ids, layout, known)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The features' names, and which items have none. Asking for them reads the files."""
        if (stored := self.workspace.local.get(f"given/{self.digest}.json")) is None:
            stored = json.dumps(self._read()).encode()
            self.workspace.local.put(f"given/{self.digest}.json", stored)
        return dict(json.loads(stored))

    @cached_property
    def matrix(self) -> Matrix:
        """All rows by features, on disk."""
        shape = self.task.row_count, len(self.facts["names"]) * (1 + self.facts["deviations"])
        return np.memmap(
            self.workspace.folder / f"given/{self.digest}", np.float32, "r", shape=shape
        )

    @cached_property
    def present(self) -> Mask:
        """Which items have features."""
        return np.isin(np.arange(len(self.task.ids)), self.facts["absent"], invert=True)

    @property
    def in_tables(self) -> bool:
        """Whether items share a table, and do not have a file each."""
        return self.track.feature_tables(self.medium) is not None

    def frames(self, item: int) -> Frames:
        """A recording's."""
        task = self.task
        timed = int(task.frames[item]), float(task.starts[item]), float(task.steps[item]) or 1
        return Frames(*timed, self.layout == NUMBERED)

    def _read(self) -> dict[str, Any]:
        tables = self._tables()
        first = list(islice(tables, _FIRST_ITEMS))
        deviations = self.layout == ITEMS and any(len(table.values) > 1 for _, table in first)
        present, stretched = [], []
        with self.workspace.local.writing(f"given/{self.digest}") as file:
            for item, table in chain(first, tables):
                frames = self.frames(item)
                rows = (
                    pooled(table, deviations) if self.layout == ITEMS else on_frames(table, frames)
                )
                file.seek(int(self._ends[item]) * rows[0].nbytes)
                file.write(rows.tobytes())
                present.append(item)
                untimed = self.layout != ITEMS and own_times(table, frames) is None
                if untimed and len(table.values) != frames.count:
                    stretched.append(item)
            absent = sorted(set(range(len(self.task.ids))) - set(present))
            self._require_most(absent)
            file.truncate(self.task.row_count * rows[0].nbytes)
        item, table = first[0]
        return {
            "names": table.names,
            "deviations": deviations,
            "milliseconds": in_milliseconds(table, self.frames(item)),
            "absent": absent,
            "stretched": stretched,
        }

    def _tables(self) -> Iterator[tuple[int, NumberTable]]:
        for item, table in enumerate(tables_of(self.track, self.medium)):
            self.workspace.report(f"Reading the features {self.name}", item, len(self.task.ids))
            if np.isfinite(table.values).any():
                yield item, table

    def _require_most(self, absent: list[int]) -> None:
        """Half of training or more is no mishap. The test items' may just not be released yet."""
        count = self.task.slices[TRAIN].stop
        lacking = [self.task.ids[item] for item in absent if item < count]
        if 2 * len(lacking) >= count:
            path = self.track.media[self.medium]
            cause = f"{path} has no features for {len(lacking):,} of {count:,} training items"
            fix = "Check the path in challenge.toml, and call each file or row after its item."
            raise Refusal(Problem("missing_file", cause, fix, lacking[:EXAMPLES], len(lacking)))

    def fit(self) -> tuple[Fitted, Timing]:
        """With scores for all rows: out of fold in training, and NaN without features."""
        task, present = self.task, self.present[self.task.item_of_row]
        rows = np.flatnonzero((task.labelled & present)[task.rows(TRAIN)])
        timing = Timing() if self.layout == ITEMS else self._timing(rows)
        stride = 1 if self.layout == ITEMS else self._stride(rows, _MOST_VALUES)
        found = fit_rows(
            self._features(rows[::stride], timing), rows[::stride], task, self.workspace
        )
        soft = np.full((task.row_count, task.outputs.count), np.nan, np.float32)
        soft[rows] = np.repeat(found.soft, stride, axis=0)[: len(rows)]
        others = np.flatnonzero(present)
        others = others[others >= task.rows(TRAIN).stop]
        for part in np.array_split(others, self._stride(others, 4 * _MOST_PROBE_VALUES)):
            soft[part] = found.head.soft(self._features(part, timing))
        return Fitted(found.head, soft, found.chosen), timing

    def _stride(self, rows: Ints, most_values: int) -> int:
        return len(rows) // max(most_values // self.matrix.shape[1], 2_000) + 1

    def _timing(self, rows: Ints) -> Timing:
        """By the error out of fold: the delay roughly, and then both by turns, ever more finely."""
        rows, task = rows[:: self._stride(rows, _MOST_PROBE_VALUES)], self.task
        wanted, quiet = task.outputs.encode(task.labels[:, rows]), Workspace(self.workspace.folder)
        errors: dict[Timing, float] = {}

        def error(timing: Timing) -> float:
            if timing not in errors:
                self.workspace.report("Finding the raters' delay", len(errors), _MOST_PROBES)
                soft = fit_rows(self._features(rows, timing), rows, task, quiet).soft
                errors[timing] = float(np.nanmean((soft - wanted) ** 2))
            return errors[timing]

        unit = _USUAL_RATE if self.layout == NUMBERED else 1
        best = min((Timing(delay * unit, unit) for delay in _DELAYS), key=error)
        for shift in (0.25, 0.125, 0.0625):
            by = round(shift * unit) if self.layout == NUMBERED else shift
            near = (max(0, best.delay + way * by) for way in (0, -1, 1))
            best = min((Timing(delay, best.window) for delay in near), key=error)
            best = min((Timing(best.delay, window * unit) for window in _WINDOWS), key=error)
        return best

    def _features(self, rows: Ints, timing: Timing) -> Matrix:
        """For rows in rising order."""
        if self.layout == ITEMS:
            return np.array(self.matrix[rows])
        features, ends = np.empty((len(rows), self.matrix.shape[1]), np.float32), self._ends
        bounds = np.searchsorted(rows, ends)
        for item in np.flatnonzero(np.diff(bounds)).tolist():
            own, recording = (
                slice(*bounds[item : item + 2]),
                self.matrix[ends[item] : ends[item + 1]],
            )
            features[own] = delayed(
                recording, self.frames(item).step, timing, rows[own] - ends[item]
            )
        return features
