"""Points at even steps through recordings, and the way between them and a track's frames."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints

from ..digests import digest
from ..outputs import Soft
from .clips import Clips
from .decoding import RATE
from .shards import Shard, ShardedFiles

_SHARD_SECONDS = 120


@dataclass(frozen=True)
class Frames:
    """When each recording is rated. Their frames are rows, one recording after another."""

    counts: Ints
    starts: Floats
    steps: Floats

    @cached_property
    def firsts(self) -> Ints:
        """Each recording's first row."""
        return self.counts.cumsum() - self.counts

    def times(self, recording: int) -> Floats:
        """Of one recording's frames, in seconds."""
        return self.starts[recording] + self.steps[recording] * np.arange(self.counts[recording])

    def at(self, labels: Soft, recording: int, times: Floats) -> Soft:
        """The rows of `labels` that are nearest to these times, or NaN beyond the rated part."""
        since_start = times - self.starts[recording]
        nearest = np.floor(since_start / self.steps[recording] + 0.5 - 1e-6).astype(np.int64)
        inside = (nearest >= 0) & (nearest < self.counts[recording])
        found = np.full((*times.shape, labels.shape[1]), np.nan, np.float32)
        found[inside] = labels[self.firsts[recording] + nearest[inside]]
        return found


class Grid(ShardedFiles):
    """A point lies in the middle of each step. They are numbered through all recordings.

    A shard is a piece of one recording, so that nothing need hold a whole one.
    """

    def __init__(self, clips: Clips, seconds: float) -> None:
        self.clips, self.files, self.workspace = clips, clips.files, clips.workspace
        self.digests, self.hop = clips.digests, round(seconds * RATE)
        self.counts = -(-clips.lengths // self.hop)
        self.edges: list[int] = [0, *self.counts.cumsum().tolist()]
        self._shards = [self._divided(recording) for recording in range(len(self.files))]
        self.shards = self.shards_of(range(len(self.files)))

    def _divided(self, recording: int) -> list[Shard]:
        points = range(self.edges[recording], self.edges[recording + 1])
        most = _SHARD_SECONDS * RATE // self.hop
        return [
            Shard(digest(self.digests[recording], self.hop, first, most), points[first:][:most])
            for first in range(0, len(points), most)
        ]

    def shards_of(self, recordings: Iterable[int]) -> list[Shard]:
        """In the order of their points."""
        return [shard for recording in recordings for shard in self._shards[recording]]

    def locate(self, shard: Shard) -> tuple[int, range]:
        """A shard's recording, and its points as counted from that recording's start."""
        recording = bisect_right(self.edges, shard.places[0]) - 1
        first = shard.places[0] - self.edges[recording]
        return recording, range(first, first + len(shard.places))

    def open(self, shard: Shard, tick: Callable[[], None]) -> tuple[int, range]:
        """Decode a shard's recording unless that is done, and `locate` the shard."""
        recording, points = self.locate(shard)
        self.clips.open_clip(recording, tick)
        return recording, points

    def times(self, points: range) -> Floats:
        """In seconds, of points that are counted from their recording's start."""
        return (np.arange(points.start, points.stop) + 0.5) * self.hop / RATE

    def on_frames(
        self, values: Soft, frames: Frames, recordings: Iterable[int], delay: float, span: float
    ) -> Soft:
        """From a row for each of all points to one for each frame of these recordings.

        They are averaged over `span` seconds, and come `delay` seconds later.
        """
        reach, parts = round(span * RATE / self.hop / 2), []
        for recording in recordings:
            own = _averaged(values[self.edges[recording] : self.edges[recording + 1]], reach)
            heard, known = frames.times(recording) - delay, self.times(range(len(own)))
            parts.append(np.column_stack([np.interp(heard, known, column) for column in own.T]))
        return np.concatenate(parts)


def _averaged(rows: Soft, reach: int) -> Soft:
    """Over as many neighbours as there are, up to `reach` on each side."""
    sums, places = np.pad(rows, [(1, 0), (0, 0)]).cumsum(0, np.float64), np.arange(len(rows))
    firsts, ends = (places - reach).clip(min=0), (places + reach + 1).clip(max=len(rows))
    return np.asarray((sums[ends] - sums[firsts]) / (ends - firsts)[:, None])
