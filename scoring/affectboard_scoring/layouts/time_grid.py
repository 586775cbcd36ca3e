"""Lay time-stamped rows onto the recordings' grid of frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..contract.arrays import Column, Floats, Ints
from ..contract.problems import EXAMPLES, Problem, counted
from ..data.coverage import missing_ids, rows_problem
from .clock import Clock
from .traces import Trace

_TOLERANCE = 0.02  # of a step: far above float noise, far below a shifted grid


@dataclass
class TimeGrid:
    """The frames of some recordings, one recording after another."""

    ids: Column
    frames: Ints
    starts: Floats
    steps: Floats
    clock: Clock

    @cached_property
    def offsets(self) -> Ints:
        """Where each recording's frames begin."""
        return self.frames.cumsum() - self.frames

    def times(self) -> Floats:
        """Each frame's time."""
        frame = np.arange(self.frames.sum()) - np.repeat(self.offsets, self.frames)
        return np.round(
            np.repeat(self.starts, self.frames) + frame * np.repeat(self.steps, self.frames), 6
        )

    def fill(self, traces: list[Trace], targets: list[str], problems: list[Problem]) -> Floats:
        """Targets by frames. The caller reports rows of other recordings, or without a time."""
        size = int(self.frames.sum())
        values = np.full((len(targets), size), np.nan)
        placed: dict[str, list[int]] = {target: [] for target in targets}
        cells_by_trace = []
        for number, trace in enumerate(traces):
            rows, cells = self._cells(trace, problems)
            cells_by_trace.append(cells)
            for target, column in trace.values.items():
                values[targets.index(target)][cells] = column[rows]
                placed[target].append(number)
        sources = {tuple(numbers): target for target, numbers in reversed(placed.items())}
        for numbers, target in sources.items():
            cells = np.concatenate(
                [np.empty(0, dtype=np.intp), *(cells_by_trace[number] for number in numbers)]
            )
            problems += self._gaps_and_repeats(
                np.bincount(cells, minlength=size), f" of {target}" if len(sources) > 1 else ""
            )
        return values

    def _cells(self, trace: Trace, problems: list[Problem]) -> tuple[Ints | slice, Ints]:
        """The trace's usable rows, and the frame of each among all frames."""
        recordings = trace.recordings
        ours = (recordings >= 0) & (recordings < len(self.frames)) & ~np.isnan(trace.times)
        if not ours.all():
            recordings = np.where(ours, recordings, 0)
        exact = trace.times - self.starts[recordings]
        exact /= self.steps[recordings]
        frame = np.rint(exact)
        exact -= frame
        off_grid = ours & (np.abs(exact, out=exact) > _TOLERANCE)
        del exact
        outside = ours & ~off_grid & ((frame < 0) | (frame >= self.frames[recordings]))
        for code, faulty, what, fix in (
            (
                "off_grid",
                off_grid,
                "off the time grid",
                self.clock.advice(self.steps),
            ),
            ("extra_frames", outside, "outside the recording", "Use the times of the template."),
        ):
            if faulty.any():
                rows = np.flatnonzero(faulty)
                cause = f"{counted(len(rows), 'time is', 'times are')} {what}"
                problems.append(
                    rows_problem(code, cause, fix, rows, trace.table, trace.time_position)
                )
        usable = ours & ~off_grid & ~outside
        kept = slice(None) if usable.all() else np.flatnonzero(usable)
        frame += self.offsets[recordings]
        return kept, frame[kept].astype(np.intp)

    def _gaps_and_repeats(self, uses: Ints, of_target: str) -> list[Problem]:
        if (uses == 1).all():
            return []
        recording_of = np.repeat(np.arange(len(self.frames)), self.frames)
        lacking = np.bincount(recording_of[uses == 0], minlength=len(self.frames))
        absent = np.flatnonzero((lacking == self.frames) & (lacking > 0))
        problems = missing_ids(
            absent, self.ids, "recording", f"Add the frames{of_target} for every recording."
        )
        times = self.times()
        if len(short := np.flatnonzero((lacking > 0) & (lacking < self.frames))):
            examples = []
            for recording in short[:EXAMPLES].tolist():
                first = self.clock.said(times[(recording_of == recording) & (uses == 0)][0])
                count = f"{lacking[recording]:,} of {self.frames[recording]:,}"
                examples.append(f"{self.ids[recording]} lacks {count}, the first at {first}")
            some = counted(len(short), "recording is", "recordings are")
            cause = f"{some} short of frames{of_target}"
            fix = "Give a row for every frame, to the recording's end; nothing is padded."
            problems.append(Problem("short_recording", cause, fix, examples, len(short)))
        if len(repeats := np.flatnonzero(uses > 1)):
            examples = [
                f"{self.ids[int(recording_of[cell])]} at {self.clock.said(times[cell])}"
                for cell in repeats[:EXAMPLES]
            ]
            cause = f"{counted(len(repeats), 'frame', 'frames')}{of_target} came more than once"
            fix = "Keep one row per frame, and one file per recording."
            problems.append(Problem("repeated_frame", cause, fix, examples, len(repeats)))
        return problems
