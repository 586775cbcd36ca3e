"""Bytes to text."""

import codecs
import mmap
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from ..contract import process
from ..contract.problems import Problem, Refusal

Content: TypeAlias = bytes | mmap.mmap  # a file's bytes; slicing either gives `bytes`

# A table has too few letters to tell old code pages apart, so only Windows' Western one competes.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MAPPED_FROM = 1_000_000  # bytes
_HUGE_PAGES_FROM = 8_000_000


def read_content(path: Path) -> Content:
    """A file's bytes. Linux fills huge pages with a large file five times as fast as small ones."""
    size = path.stat().st_size
    if process.is_command and size >= _MAPPED_FROM:
        with path.open("rb") as file, suppress(OSError):  # some file systems cannot
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if size < _HUGE_PAGES_FROM or not hasattr(mmap, "MADV_HUGEPAGE"):
        return path.read_bytes()
    content = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel may lack them
        content.madvise(mmap.MADV_HUGEPAGE)
    with path.open("rb") as file:
        read = file.readinto(content)
    return content if read == size else content[:read]


def decode(data: bytes) -> str:
    """The text in `data`, without a byte order mark."""
    return str(as_utf8(data), "utf-8")


def as_utf8(data: Content) -> Content:
    """The same text in UTF-8. What is so already, as most tables are, is not copied."""
    if _is_plain_utf8(data):
        return data
    from charset_normalizer import from_bytes

    match = from_bytes(data[:], cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        cause = "The file is not text in a known encoding"
        raise Refusal(Problem("not_text", cause, "Save it as UTF-8 text."))
    return str(match).encode()


def _is_plain_utf8(data: Content) -> bool:
    # Zero bytes are valid UTF-8, but stand between the letters of UTF-16.
    if data[:3] == codecs.BOM_UTF8 or b"\0" in data[:1000]:
        return False
    buffers = [None, pa.py_buffer(np.array([0, len(data)])), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
