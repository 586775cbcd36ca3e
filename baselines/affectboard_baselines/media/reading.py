"""Read the sound of one local file with FFmpeg, in blocks, and notice when some is missing."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from .framing import is_cut_short, outgrew_its_header

Channels: TypeAlias = NDArray[np.float32]  # channels by samples, from -1 to 1
_Kind: TypeAlias = tuple[int, str, str]  # rate, layout of the channels, and type of the samples

# FFmpeg's names of the formats that are read, and the usual endings of their files. It goes by a
# file's content, so none may be a playlist, or another format that points to further files.
FORMATS = {
    "wav": ".wav",
    "w64": ".w64",
    "aiff": ".aif .aiff .aifc",
    "au": ".au",
    "caf": ".caf",
    "nistsphere": ".sph",
    "flac": ".flac",
    "mp3": ".mp3",
    "ogg": ".ogg .oga .opus .ogv",
    "aac": ".aac",
    "amr": ".amr",
    "mov": ".m4a .mp4 .m4v .mov .3gp",
    "matroska": ".webm .weba .mka .mkv",
    "asf": ".wma .wmv",
    "avi": ".avi",
    "flv": ".flv",
    "mpeg": ".mpg .mpeg",
    "mpegts": ".mts .m2ts",
}
_OPTIONS = {
    "format_whitelist": ",".join(FORMATS),
    "protocol_whitelist": "file",
    "max_probe_packets": "1",  # or searching a WAV for disguised codecs takes longer than reading
    # Bytes in a packet of a WAV. Small ones keep Python busy, and large ones lengthen that search.
    "max_size": "16384",
}
_BLOCK = 1 << 18  # samples
_SLACK_SECONDS = 0.1  # encoders pad the ends, and count that in different ways
_ROUNDING_SECONDS = 1e-3
_CLOCK_DRIFT = 1e-3  # between a recorder's timestamps and its samples


class UnreadableError(Exception):
    """The file's sound cannot be read."""


class Sound:
    """A file's first audio stream, to the end of its data, whatever length the header gives."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.whole = False  # known once all has been read

    def stretches(self) -> Iterator[tuple[int, Iterator[Channels]]]:
        """The rate and the blocks of each. There are several if the rate or the channels change."""
        for (rate, *_), blocks in groupby(self._blocks(), itemgetter(0)):
            yield rate, map(itemgetter(1), blocks)

    def _blocks(self) -> Iterator[tuple[_Kind, Channels]]:
        try:
            with self.path.open("rb") as file:
                cut_short, outgrown = is_cut_short(file), outgrew_its_header(file)
            options = _OPTIONS | {"ignore_length": str(int(outgrown))}
            address = f"file:{self.path}"  # or a name with a colon would choose the protocol
            with av.open(address, container_options=options, metadata_errors="ignore") as source:
                decoder = _Decoder(source)
                for kind, frames in groupby(decoder.frames(), _kind_of):
                    yield from ((kind, _as_floats(block)) for block in _joined(frames))
                self.whole = not cut_short and decoder.missed_nothing()
        except (OSError, av.FFmpegError) as error:
            raise UnreadableError from error
        if not decoder.seconds:
            raise UnreadableError


class _Decoder:
    """Decodes past faults, and keeps count of what it should have found."""

    def __init__(self, source: InputContainer) -> None:
        if not source.streams.audio or not source.streams.audio[0].codec_context:
            raise UnreadableError
        self.source, self.stream = source, source.streams.audio[0]
        self.stream.codec_context.thread_count = 1  # clips are decoded side by side already
        self.stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self.seconds = 0.0  # decoded so far
        self.first_fault: float | None = None  # how much was decoded before it
        self.broken_packet = False
        self.first_time: float | None = None
        self.gaps = 0.0  # seconds that the timestamps skip
        self.last_packet_time = 0.0  # in any stream, since the picture may outlast the sound

    def frames(self) -> Iterator[av.AudioFrame]:
        for packet in self.source.demux():
            if packet.pts is not None and packet.time_base:
                end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                self.last_packet_time = max(self.last_packet_time, end)
            self.broken_packet |= packet.is_corrupt
            if packet.stream.index == self.stream.index:
                for frame in self._decode(packet):
                    self._count(frame)
                    yield frame

    def _decode(self, packet: "av.Packet[Any]") -> list[av.AudioFrame]:
        try:
            return self.stream.decode(packet)
        except av.FFmpegError:
            is_padding = not any(bytes(packet))
            if self.first_fault is None and not is_padding:
                self.first_fault = self.seconds
            return []

    def _count(self, frame: av.AudioFrame) -> None:
        if frame.time is not None:
            if self.first_time is None:
                self.first_time = frame.time - self.seconds
            self.gaps = frame.time - self.first_time - self.seconds
        self.seconds += frame.samples / frame.sample_rate

    def missed_nothing(self) -> bool:
        slack = _SLACK_SECONDS + _CLOCK_DRIFT * self.seconds
        if self.source.format.name == "flac":
            slack = _ROUNDING_SECONDS  # it pads nothing, and skips a bad frame without a word
        stated = self._stated_seconds()
        if self.gaps > slack:
            return False
        # Bare samples of unknown length always end in a packet that is not full.
        if self.broken_packet and self.source.format.name not in ("wav", "au", "nistsphere"):
            return False
        if self.first_fault is not None:
            # What follows the whole sound is a tag, or other litter.
            return stated is not None and self.first_fault >= stated - _ROUNDING_SECONDS
        if stated is not None:
            return self.seconds >= stated - slack
        if self.stream.duration is None and self.source.duration:
            return self.last_packet_time >= self.source.duration / av.time_base - slack
        return True

    def _stated_seconds(self) -> float | None:
        """None where the file gives no length for its sound, and FFmpeg at most guesses one."""
        stream, name = self.stream, self.source.format.name
        # An MP3 states its length in the same optional header as its encoder's delay.
        guessed = name in ("aac", "amr", "asf") or (name == "mp3" and not stream.start_time)
        if guessed or not stream.duration or not stream.time_base:
            return None
        return float(stream.duration * stream.time_base)


def _kind_of(frame: av.AudioFrame) -> _Kind:
    return frame.sample_rate, frame.layout.name, frame.format.name


def _joined(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Converting many frames together is much quicker than one by one."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # or the queue would refuse gaps
        queue.write(frame)
        if block := queue.read(_BLOCK):
            yield block
    if rest := queue.read():
        yield rest


def _as_floats(block: av.AudioFrame) -> Channels:
    values = block.to_ndarray()
    channels = values if block.format.is_planar else values.reshape(block.samples, -1).T
    floats = np.ascontiguousarray(channels, np.float32)
    if values.dtype.kind == "u":
        floats -= 128  # 8-bit samples have no sign
    if values.dtype.kind != "f":
        floats /= 2 ** (block.format.bits - 1)
    if not np.isfinite(floats).all():
        raise UnreadableError
    return floats
