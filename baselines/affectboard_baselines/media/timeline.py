"""Recordings laid end to end on their grids of frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from affectboard_scoring.contract.arrays import Floats, Ints

from .utterance import Utterance
from .words import Words, words_of


@dataclass
class Timeline:
    """Their transcripts, and the frames that each recording has."""

    names: list[str]
    transcripts: list[list[Utterance]]
    frames: Ints  # of each recording
    starts: Floats  # the time of each one's first frame
    step: float

    @cached_property
    def words(self) -> list[Words]:
        """The words of each recording."""
        return [words_of(utterances) for utterances in self.transcripts]

    @cached_property
    def firsts(self) -> Ints:
        """Each recording's first row."""
        return self.frames.cumsum() - self.frames

    @property
    def rows(self) -> int:
        """How many frames all recordings have together."""
        return int(self.frames.sum())

    def part(self, places: Sequence[int] | Ints) -> "Timeline":
        """Some of the recordings."""
        names = [self.names[place] for place in places]
        transcripts = [self.transcripts[place] for place in places]
        return Timeline(names, transcripts, self.frames[places], self.starts[places], self.step)

    def times(self) -> Floats:
        """Of each row, within its recording."""
        within = np.arange(self.rows) - np.repeat(self.firsts, self.frames)
        return (np.repeat(self.starts, self.frames) + within * self.step).round(6)

    def rows_from(self, recordings: Ints, times: Floats) -> Ints:
        """The first row at or after each time, or else the end of its recording."""
        frames = np.ceil((times - self.starts[recordings]) / self.step - 1e-6).astype(np.int64)
        return self.firsts[recordings] + frames.clip(0, self.frames[recordings])


def owners(counts: Sequence[int]) -> Ints:
    """For things listed recording by recording, the recording of each."""
    return np.repeat(np.arange(len(counts)), counts)


def spans(firsts: Ints, lengths: Ints) -> Ints:
    """The ranges that start at `firsts`, joined."""
    return np.arange(lengths.sum()) + np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
