"""Points at even steps through recordings, and the way between them and a track's frames."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints

from ..digests import digest
from .clips import Clips
from .decoding import RATE
from .shards import Shard, ShardedFiles

_SHARD_SECONDS = 120


@dataclass(frozen=True)
class Frames:
    """When each recording is rated."""

    counts: Ints
    starts: Floats
    steps: Floats

    def times(self, recording: int) -> Floats:
        """Of one recording's frames, in seconds."""
        return self.starts[recording] + self.steps[recording] * np.arange(self.counts[recording])


class Grid(ShardedFiles):
    """A point lies in the middle of each step. They are numbered through all recordings.

    A shard is a piece of one recording, so that nothing need hold a whole one.
    """

    def __init__(self, clips: Clips, seconds: float) -> None:
        self.clips, self.files, self.workspace = clips, clips.files, clips.workspace
        self.digests, self.hop = clips.digests, round(seconds * RATE)
        self.counts = -(-clips.lengths // self.hop)
        self.edges = np.concatenate([[0], self.counts.cumsum()])
        most = max(1, _SHARD_SECONDS * RATE // self.hop)
        self.shards = []
        for recording, content in enumerate(self.digests):
            points = self.points(range(recording, recording + 1))
            for first in range(0, len(points), most):
                name = digest(content, self.hop, first, most)
                self.shards.append(Shard(name, points[first : first + most]))

    def points(self, recordings: range) -> range:
        """The numbers of these recordings' points."""
        return range(self.edges[recordings.start], self.edges[recordings.stop])

    def shards_of(self, recordings: range) -> list[Shard]:
        """In the order of their points."""
        points = self.points(recordings)
        return [shard for shard in self.shards if shard.places[0] in points]

    def locate(self, shard: Shard) -> tuple[int, range]:
        """A shard's recording, and its points as counted from that recording's start."""
        recording = int(np.searchsorted(self.edges, shard.places[0], "right")) - 1
        first = shard.places[0] - int(self.edges[recording])
        return recording, range(first, first + len(shard.places))

    def open(self, shard: Shard, tick: Callable[[], None]) -> tuple[int, range]:
        """Decode a shard's recording unless that is done, and `locate` the shard."""
        recording, points = self.locate(shard)
        self.clips.open(next(one for one in self.clips.shards if recording in one.places), tick)
        return recording, points

    def times(self, points: range) -> Floats:
        """In seconds, of points that are counted from their recording's start."""
        return (np.arange(points.start, points.stop) + 0.5) * self.hop / RATE

    def rated(
        self, labels: Floats, frames: Frames, recording: int, points: range, delay: float
    ) -> Floats:
        """The labels that raters gave `delay` after these points, or NaN where there are none.

        `labels` has a column for each frame, from the first recording on.
        """
        count, first = frames.counts[recording], frames.counts[:recording].sum()
        since_start = self.times(points) + delay - frames.starts[recording]
        nearest = np.floor(since_start / frames.steps[recording] + 0.5 - 1e-6).astype(np.int64)
        inside = (nearest >= 0) & (nearest < count)
        rated = np.full((len(labels), len(points)), np.nan)
        rated[:, inside] = labels[:, first + nearest[inside]]
        return rated

    def on_frames(
        self, values: Floats, frames: Frames, recordings: range, delay: float, smoothing: float
    ) -> Floats:
        """From a column for each of these recordings' points to one for each of their frames.

        They are averaged over `smoothing` seconds, and come `delay` seconds later.
        """
        reach = round(smoothing * RATE / self.hop / 2)
        ends = self.counts[recordings].cumsum()[:-1]
        parts = []
        for recording, part in zip(recordings, np.split(values, ends, axis=1), strict=True):
            heard, known = frames.times(recording) - delay, self.times(range(part.shape[1]))
            parts.append([np.interp(heard, known, _averaged(row, reach)) for row in part])
        return np.concatenate(parts, axis=1)


def _averaged(row: Floats, reach: int) -> Floats:
    """Over as many neighbours as there are, up to `reach` on each side."""
    sums, places = np.concatenate([[0], row.cumsum(dtype=np.float64)]), np.arange(len(row))
    firsts, ends = (places - reach).clip(min=0), (places + reach + 1).clip(max=len(row))
    return (sums[ends] - sums[firsts]) / (ends - firsts)
