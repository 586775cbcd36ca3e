"""A stored file that lies in parts, since joining gigabytes would take minutes.

`NAME.parts` lists them, and they lie in the folder `NAME/`.
"""

import bisect
import io
import json
import os
import re
from itertools import accumulate
from typing import IO, Any

SUFFIX = ".parts"
Parts = dict[str, int]  # in order: each stored name, with its size


def is_joined(name: str) -> bool:
    return name.endswith(SUFFIX)


def belongs_to_joined(name: str) -> bool:
    """Whether it is a list of parts, or a part."""
    return is_joined(name) or bool(re.search(r"/[0-9a-f]{32}/\d+-[0-9a-f]{64}$", name))


def parts_of(store: Any, name: str) -> Parts:
    with store.stream(name) as file:
        return json.load(file)


def open_joined(store: Any, name: str, start: int = 0) -> IO[bytes]:
    file = _Joined(store, parts_of(store, name))
    file.seek(start)
    return io.BufferedReader(file, 1 << 18)


class _Joined(io.RawIOBase):
    """It keeps one part open, so that reading straight on costs a bucket one request a part."""

    def __init__(self, store: Any, parts: Parts) -> None:
        self._store, self._names = store, list(parts)
        self._starts = [0, *accumulate(parts.values())]
        self._position = 0
        self._part: io.BufferedIOBase | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._starts[-1]}
        position = max(origins[whence] + offset, 0)
        if position != self._position:
            self._close_part()
            self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        number = bisect.bisect(self._starts, self._position) - 1
        if number == len(self._names) or not len(buffer):
            return 0
        name, start, end = self._names[number], *self._starts[number : number + 2]
        if self._part is None:
            self._part = self._store.stream(name, self._position - start)
        size = self._part.readinto(memoryview(buffer)[: end - self._position])
        if not size:
            raise OSError(f"{name} is cut short.")
        self._position += size
        if self._position == end:
            self._close_part()
        return size

    def close(self) -> None:
        self._close_part()
        super().close()

    def _close_part(self) -> None:
        if self._part is not None:
            self._part.close()
            self._part = None
