"""Compare a file's size with what its own framing says. FFmpeg passes over a mismatch."""

import os
import re
from typing import BinaryIO

_WAV_SLACK = 64  # bytes: some writers count the header in, or leave it out
_UNKNOWN_SIZE = 0x7FFF0000  # a writer to a pipe puts this or more, or zero
_TAGS = (b"ID3", b"TAG", b"APETAGEX")

_OGG_PAGE = b"OggS\0"
_OGG_HEADER = 27  # its last byte counts the bytes after it, which add up to the page's body
_LONGEST_OGG_PAGE = 65_307

_MATROSKA = bytes.fromhex("1a45dfa3")
_SEGMENT, _CLUSTER = bytes.fromhex("18538067"), bytes.fromhex("1f43b675")


def is_cut_short(file: BinaryIO) -> bool:
    """Whether the file ends before its own framing says that it does."""
    size, start = file.seek(0, os.SEEK_END), _bytes_at(file, 0, 12)
    if start.startswith(_OGG_PAGE):
        return _ogg_ends_in_mid_page(file, size)
    if start.startswith(_MATROSKA):
        return _matroska_end(file, size) > size
    if start.endswith(b"AVI "):
        return size < _chunk_length(start) < _UNKNOWN_SIZE
    end = _end_of_wav_samples(file)
    return end is not None and end > size + _WAV_SLACK


def outgrew_its_header(file: BinaryIO) -> bool:
    """As a WAV does when its recorder stops before it has written the final length."""
    size, end = file.seek(0, os.SEEK_END), _end_of_wav_samples(file)
    if end is None or end >= size - _WAV_SLACK:
        return False
    following = _bytes_at(file, end, _WAV_SLACK)
    is_chunk = re.match(rb"[\w ]{4}", following) and _chunk_length(following) < size - end
    return not is_chunk and not following.startswith(_TAGS)


def _end_of_wav_samples(file: BinaryIO) -> int | None:
    """As its header has it. None for another format, or a length that is left open."""
    start = _bytes_at(file, 0, 12)
    if start[:4] != b"RIFF" or start[8:] != b"WAVE":
        return None
    place = len(start)
    while (chunk := _bytes_at(file, place, 8)).strip(b"\0"):
        length = _chunk_length(chunk)
        place += len(chunk) + length + length % 2
        if chunk.startswith(b"data"):
            return place if 0 < length < _UNKNOWN_SIZE else None
    return None


def _chunk_length(chunk: bytes) -> int:
    return int.from_bytes(chunk[4:8], "little")


def _ogg_ends_in_mid_page(file: BinaryIO, size: int) -> bool:
    tail = _bytes_at(file, max(0, size - _LONGEST_OGG_PAGE), _LONGEST_OGG_PAGE)
    page = tail[tail.rfind(_OGG_PAGE) :]
    if len(page) < _OGG_HEADER:
        return True
    body = _OGG_HEADER + page[_OGG_HEADER - 1]
    return len(page) < body + sum(page[_OGG_HEADER:body])


def _matroska_end(file: BinaryIO, size: int) -> int:
    """Steps over its elements, and into those of open length, as a browser records WebM."""
    place = 0
    while place < size:
        # An element starts with its name and its length. The leading zeros of each give its width.
        header = _bytes_at(file, place, 18).ljust(18, b"\xff")
        name = header[: 9 - header[0].bit_length()]
        width = 9 - header[len(name)].bit_length()
        all_ones = 2 ** (7 * width) - 1
        length = int.from_bytes(header[len(name) : len(name) + width]) & all_ones
        place += len(name) + width
        if name not in (_SEGMENT, _CLUSTER) or length != all_ones:
            place += length
            if name == _SEGMENT:
                break
    return place


def _bytes_at(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)
