"""The sound of any audio or video file to 16 kHz mono, with its peak at -3 dB."""

import math
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, TypeAlias

import numpy as np
import soxr
from numpy.typing import NDArray

from .reading import FORMATS, Channels, Sound, UnreadableError

Wave: TypeAlias = NDArray[np.float32]

DECODER = "PyAV 1"  # names caches and fingerprints: change it whenever the samples change
RATE = 16_000
SHORTEST = RATE // 10
FULL_SCALE = 32_768
MISSING, UNREADABLE, DAMAGED = "missing", "unreadable", "damaged"
SILENT, VERY_SHORT = "silent", "very short"
UNUSABLE = {  # with what the files' owner can do
    MISSING: "Add them, each named after its item.",
    UNREADABLE: "Check that they play: a failed download or a Git LFS pointer holds no audio.",
    DAMAGED: "Part of their sound is missing. Copy or download them again.",
    SILENT: "Check the recordings.",
}
REMEDIES = {
    MISSING: "left out of training and predicted as silence",
    UNREADABLE: "left out of training and predicted as silence",
    DAMAGED: "left out of training and predicted from the part that can be read",
    SILENT: "left out of training and predicted as silence",
    VERY_SHORT: "padded with silence to 0.1 s",
}
SUFFIXES = frozenset(suffix for suffixes in FORMATS.values() for suffix in suffixes.split())
_PEAK = 10 ** (-3 / 20)
_SILENCE = 1e-4  # -80 dB: three steps of 16-bit audio, which is all that dither leaves
_BYTES_IN_MEMORY = 1 << 22


class Spool:
    """Arrays to be read back in order. Beyond a few megabytes they wait in a file in `folder`."""

    def __init__(self, folder: Path | None) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115
        self._layouts: list[tuple[tuple[int, ...], np.dtype[Any]]] = []
        weakref.finalize(self, self._file.close)

    def add(self, block: NDArray[Any]) -> None:
        """Put it at the end."""
        self._file.write(block.tobytes())
        self._layouts.append((block.shape, block.dtype))

    def __iter__(self) -> Iterator[NDArray[Any]]:
        self._file.seek(0)
        for shape, dtype in self._layouts:
            data = self._file.read(math.prod(shape) * dtype.itemsize)
            yield np.frombuffer(data, dtype).reshape(shape)


@dataclass
class Clip:
    """A file's decoded samples, and what was wrong with the file, if anything."""

    blocks: Iterable[NDArray[np.int16]]  # to be read once
    fault: str | None = None

    @cached_property
    def samples(self) -> NDArray[np.int16]:
        """All blocks at once, for a clip that is known to be short."""
        return np.concatenate(list(self.blocks))


def decode_clip(file: Path | None, scratch: Path | None = None) -> Clip:
    """The samples of a file, and its fault if it has one. It raises for no file.

    A long recording waits in the folder `scratch` until its peak is known.
    """
    nothing = [np.zeros(SHORTEST, np.int16)]
    if file is None:
        return Clip(nothing, MISSING)
    sound, waves, peak, length = Sound(file), Spool(scratch), np.float32(0), 0
    try:
        for rate, blocks in sound.stretches():
            for wave in _resampled(_mono(blocks, scratch), rate):
                waves.add(wave)
                peak, length = np.abs(wave).max(initial=peak), length + len(wave)
    except UnreadableError:
        return Clip(nothing, UNREADABLE)
    if peak < _SILENCE:
        return Clip(nothing, SILENT if sound.whole else DAMAGED)
    gain = _PEAK * FULL_SCALE / peak
    samples = (np.rint(wave * gain).astype(np.int16) for wave in waves)
    padded = chain(samples, [np.zeros(max(0, SHORTEST - length), np.int16)])
    if not sound.whole:
        return Clip(padded, DAMAGED)
    return Clip(padded, VERY_SHORT if length < SHORTEST else None)


def _resampled(waves: Iterator[Wave], rate: int) -> Iterator[Wave]:
    if rate == RATE:
        yield from waves
        return
    stream = soxr.ResampleStream(rate, RATE, 1)
    yield from map(stream.resample_chunk, waves)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)


def _mono(blocks: Iterator[Channels], scratch: Path | None) -> Iterator[Wave]:
    """Their mean. A channel that opposes those before it is inverted, so that nothing cancels."""
    first = next(blocks)
    count, blocks = len(first), chain([first], blocks)
    if count == 1:
        yield from (block[0] for block in blocks)
        return
    kept, products, sums, length = Spool(scratch), np.zeros((count, count)), np.zeros(count), 0
    for block in blocks:
        kept.add(block)
        products += np.einsum("as,bs->ab", block, block, dtype=np.float64)
        sums += block.sum(axis=1, dtype=np.float64)
        length += block.shape[1]
    covariance, signs = products - np.outer(sums, sums) / length, np.ones(count, np.float32)
    for channel in range(1, count):
        if signs[:channel] @ covariance[channel, :channel] < 0:
            signs[channel] = -1
    yield from ((signs[:, None] * block).sum(axis=0) / np.float32(count) for block in kept)
