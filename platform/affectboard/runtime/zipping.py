"""Make a zip piece by piece, so that any number of stored files passes through little memory."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

from . import storage
from .sizes import PIECE


@dataclass(frozen=True)
class Stored:
    name: str


Members = Mapping[str, str | bytes | Stored]  # by their names in the zip
Member = tuple[str, str | bytes | Stored]


class _Outlet(io.RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, piece: Any) -> int:
        self._pieces.append(bytes(piece))
        return len(piece)

    def taken(self) -> Iterator[bytes]:
        pieces, self._pieces = self._pieces, []
        if written := b"".join(pieces):
            yield written


def write_zip(file: IO[bytes], members: Iterable[Member]) -> None:
    file.writelines(zip_pieces(members))


def zip_pieces(members: Iterable[Member]) -> Iterator[bytes]:
    """A note stands in for a file that is gone. An outage raises, and leaves the zip unfinished."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members:
            if isinstance(content, Stored):
                for _ in _copy(archive, name, content):
                    yield from outlet.taken()
            else:
                archive.writestr(name, content)
            yield from outlet.taken()
    yield from outlet.taken()


def _copy(archive: zipfile.ZipFile, name: str, stored: Stored) -> Iterator[None]:
    """Pauses after each piece."""
    try:
        source = storage.stream(stored.name)
    except FileNotFoundError:
        archive.writestr(f"{name}-is-missing.txt", "The site's storage has lost this file.\n")
        return
    with source, archive.open(name, "w") as target:
        while piece := source.read(PIECE):
            target.write(piece)
            yield
