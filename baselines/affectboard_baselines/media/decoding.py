"""The sound of any audio or video file to 16 kHz mono, with its peak at -3 dB."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import soxr
from numpy.typing import NDArray

from .reading import FORMATS, Stretch, UnreadableError, read_sound

Wave: TypeAlias = NDArray[np.float32]

DECODER = "PyAV 1"  # names caches and fingerprints: change it whenever the samples change
RATE = 16_000
SHORTEST = RATE // 10
FULL_SCALE = 32_768
UNREADABLE, DAMAGED, SILENT, VERY_SHORT = "unreadable", "damaged", "silent", "very short"
UNUSABLE = {  # with what the files' owner can do
    UNREADABLE: "Check that they play: a failed download or a Git LFS pointer holds no audio.",
    DAMAGED: "Part of their sound is missing. Copy or download them again.",
    SILENT: "Check the recordings.",
}
REMEDIES = {
    UNREADABLE: "left out of training and predicted as silence",
    DAMAGED: "left out of training and predicted from the part that can be read",
    SILENT: "left out of training and predicted as silence",
    VERY_SHORT: "padded with silence to 0.1 s",
}
SUFFIXES = frozenset(suffix for suffixes in FORMATS.values() for suffix in suffixes.split())
_PEAK = 10 ** (-3 / 20)
_SILENCE = 1e-4  # -80 dB: three steps of 16-bit audio, which is all that dither leaves


@dataclass
class Clip:
    samples: NDArray[np.int16]
    fault: str | None = None


def decode_clip(file: Path | None) -> Clip:
    """The samples of a file, and its fault if it has one. It raises for no file."""
    nothing = np.zeros(SHORTEST, np.int16)
    if file is None:
        return Clip(nothing, UNREADABLE)
    try:
        sound = read_sound(file)
    except UnreadableError:
        return Clip(nothing, UNREADABLE)
    wave = np.concatenate([_resampled(stretch) for stretch in sound.stretches])
    peak = np.abs(wave).max(initial=0)
    if peak < _SILENCE:
        return Clip(nothing, SILENT if sound.whole else DAMAGED)
    samples = np.rint(wave * (_PEAK * FULL_SCALE / peak)).astype(np.int16)
    padded = np.pad(samples, (0, max(0, SHORTEST - len(samples))))
    if not sound.whole:
        return Clip(padded, DAMAGED)
    return Clip(padded, VERY_SHORT if len(samples) < SHORTEST else None)


def _resampled(stretch: Stretch) -> Wave:
    wave = _mono(stretch.channels)
    return wave if stretch.rate == RATE else soxr.resample(wave, stretch.rate, RATE)


def _mono(channels: Wave) -> Wave:
    """Their mean. A channel that opposes those before it is inverted, so that nothing cancels."""
    total = channels[0]
    for channel in channels[1:]:
        agreement = np.mean(total * (channel - channel.mean()))
        total = total - channel if agreement < 0 else total + channel
    return total / np.float32(len(channels))
