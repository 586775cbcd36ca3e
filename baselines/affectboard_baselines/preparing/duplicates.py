"""Find clips that hold the same sound, whatever their format or loudness."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..media.clips import Clips
from ..media.decoding import Wave

_SKETCH = 256
_ALIKE = 0.98
_LENGTH_SLACK = 2  # samples, which resampling may add or lose
_CLIPS_AT_ONCE = 512


def duplicate_pairs(clips: Clips, places: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Pairs of equal length whose waveforms correlate almost fully.

    A trimmed or shifted copy is not found.
    """
    places = sorted(places, key=clips.length)
    lengths = np.array([clips.length(place) for place in places])
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), lengths[-1])
    sketches = np.empty((len(places), _SKETCH), np.float32)
    for row, place in enumerate(places):
        clips.workspace.report("Looking for duplicates", row, len(places))
        sketches[row] = _sketch(clips[place], signs)
    for first in range(0, len(places), _CLIPS_AT_ONCE):
        block = slice(first, first + _CLIPS_AT_ONCE)
        end = np.searchsorted(lengths, lengths[block][-1] + _LENGTH_SLACK, "right")
        for one, other in (
            np.argwhere(np.abs(sketches[block] @ sketches[first:end].T) > _ALIKE) + first
        ).tolist():
            if one < other and lengths[other] - lengths[one] <= _LENGTH_SLACK:
                yield places[one], places[other]


def _sketch(wave: Wave, signs: Wave) -> Wave:
    """A random projection, which keeps the correlation between waveforms."""
    scrambled = (wave - wave.mean()) * signs[: len(wave)]
    sketch = np.pad(scrambled, (0, -len(wave) % _SKETCH)).reshape(-1, _SKETCH).sum(0)
    return sketch / (np.linalg.norm(sketch) or 1)
