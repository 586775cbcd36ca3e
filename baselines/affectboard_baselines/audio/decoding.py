"""Any audio file to 16 kHz mono, with its peak at -3 dB."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

Wave: TypeAlias = NDArray[np.float32]

RATE = 16_000
SHORTEST = RATE // 10
FULL_SCALE = 32_768
UNREADABLE, SILENT, VERY_SHORT = "unreadable", "silent", "very short"
REMEDIES = {
    UNREADABLE: "left out of training and predicted as silence",
    SILENT: "left out of training and predicted as silence",
    VERY_SHORT: "padded with silence to 0.1 s",
}
SUFFIXES = frozenset(
    {
        ".wav",
        ".flac",
        ".mp3",
        ".ogg",
        ".oga",
        ".opus",
        ".aif",
        ".aiff",
        ".au",
        ".caf",
        ".w64",
        ".sph",
    }
)
_PEAK = 10 ** (-3 / 20)
_SILENCE = 1e-4  # -80 dB: three steps of 16-bit audio, which is all that dither leaves


@dataclass
class Clip:
    samples: NDArray[np.int16]
    fault: str | None = None


def decode_clip(file: Path | None) -> Clip:
    nothing = np.zeros(SHORTEST, np.int16)
    if file is None:
        return Clip(nothing, UNREADABLE)
    try:
        channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
    except (soundfile.SoundFileError, TypeError):  # the latter for a headerless .raw file
        return Clip(nothing, UNREADABLE)
    if not np.isfinite(channels).all():
        return Clip(nothing, UNREADABLE)
    wave = channels @ np.full(channels.shape[1], 1 / channels.shape[1], np.float32)
    if rate != RATE:
        wave = soxr.resample(wave, rate, RATE)
    peak = np.abs(wave).max(initial=0)
    if peak < _SILENCE:
        return Clip(nothing, SILENT)
    samples = np.rint(wave * (_PEAK * FULL_SCALE / peak)).astype(np.int16)
    if len(samples) < SHORTEST:
        return Clip(np.pad(samples, (0, SHORTEST - len(samples))), VERY_SHORT)
    return Clip(samples)
