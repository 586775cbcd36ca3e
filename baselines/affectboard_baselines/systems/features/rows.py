"""From an item's rows of features to the rows that the track has for it."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from affectboard_scoring.challenge.number_tables import FRAME_NAMES, TIME_NAMES, NumberTable
from affectboard_scoring.contract.arrays import Floats

Matrix: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True)
class Frames:
    """A recording's, in seconds or by their numbers."""

    count: int
    start: float
    step: float
    numbered: bool

    @property
    def times(self) -> Floats:
        """Of each."""
        return self.start + self.step * np.arange(self.count, dtype=np.float64)


class Timing(NamedTuple):
    """How raters follow what happens, in the unit of `Frames`."""

    delay: float = 0
    window: float = 0


def pooled(table: NumberTable, deviations: bool) -> Matrix:
    """One row: the features' means, and perhaps their deviations."""
    if len(table.values) == 1 and not deviations:
        return table.values
    values = np.where(np.isfinite(table.values), table.values, np.nan).astype(np.float64)
    with warnings.catch_warnings(action="ignore"):  # a feature may be missing throughout
        parts = [np.nanmean(values, 0), *([np.nanstd(values, 0)] if deviations else [])]
    return np.concatenate(parts, dtype=np.float32)[None]


def own_times(
    table: NumberTable, frames: Frames, milliseconds: bool | None = None
) -> Floats | None:
    """When its rows are, if a column says so in the track's unit. By default its own is guessed."""
    if (name := _clock_of(table, frames)) is None:
        return None
    if milliseconds is None:
        milliseconds = in_milliseconds(table, frames)
    return table.clocks[name] / (1000 if milliseconds or name == "ms" else 1)


def in_milliseconds(table: NumberTable, frames: Frames) -> bool:
    """A column of times seldom names its unit. In seconds, it would not run 30 times too long."""
    if frames.numbered or (name := _clock_of(table, frames)) is None:
        return False
    return bool(table.clocks[name].max() > 30 * (frames.times[-1] + frames.step))


def _clock_of(table: NumberTable, frames: Frames) -> str | None:
    names = FRAME_NAMES if frames.numbered else TIME_NAMES
    return next((name for name in names if name in table.clocks), None)


def on_frames(table: NumberTable, frames: Frames) -> Matrix:
    """Each frame has the mean of the rows that lie nearest to it, or else the nearest row.

    Rows without times are spread evenly over the recording.
    """
    times, count = own_times(table, frames), len(table.values)
    if times is None:
        places = (np.arange(count) + 0.5) * frames.count / count - 0.5
    else:
        places = (times - frames.start) / frames.step
    order = np.argsort(places, kind="stable")
    places, values, wanted = places[order], table.values[order], np.arange(frames.count)
    found = values[np.searchsorted((places[1:] + places[:-1]) / 2, wanted)]
    edges = np.searchsorted(places, np.arange(frames.count + 1) - 0.5)
    several = np.diff(edges) > 1
    if several.any():
        found[several] = _means(values, edges[:-1][several], edges[1:][several])
    return found


def delayed(values: Matrix, step: float, timing: Timing, rows: NDArray[np.integer]) -> Matrix:
    """For some of a recording's frames, the mean over a window that lies `delay` before each."""
    middles = (rows - round(timing.delay / step)).clip(0)
    reach = round(timing.window / step / 2)
    if not reach:
        return np.array(values[middles])
    return _means(values, (middles - reach).clip(0), (middles + reach + 1).clip(max=len(values)))


def _means(values: Matrix, firsts: NDArray[np.integer], ends: NDArray[np.integer]) -> Matrix:
    """Over runs of rows, of the values that are there."""
    means = np.empty((len(firsts), values.shape[1]), np.float32)
    for first in range(0, values.shape[1], 64):  # so that a long recording's sums stay small
        some = np.pad(values[:, first : first + 64], ((1, 0), (0, 0)))
        known = np.isfinite(some)
        sums, counts = np.where(known, some, 0).cumsum(0, np.float64), known.cumsum(0, np.int32)
        with np.errstate(invalid="ignore"):
            means[:, first : first + 64] = (sums[ends] - sums[firsts]) / (
                counts[ends] - counts[firsts]
            )
    return means
