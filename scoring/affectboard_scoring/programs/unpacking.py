"""Unpack a zip of code in constant memory, so that it runs whatever system packed it."""

import codecs
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, cast

from isal import isal_zlib

from ..contract.problems import quoted
from ..tables.archives import still_packed
from .package import LARGEST_UNPACKED, STARTS, Contents, Zip, damaged, opened

_PIECE = 1 << 16  # a worker gets new pages from the system for each larger one, which is slow
_LARGEST_SCRIPT = 1_000_000
_FOR_ALL = 0o755  # the program runs as another user, and Windows has no executable bit
_DAMAGE: tuple[type[Exception], ...] = (
    zipfile.BadZipFile,
    cast(type[Exception], isal_zlib.error),
    EOFError,
    ValueError,
    NotImplementedError,
    OverflowError,
)


def unpack_zip(file: Zip, folder: Path, largest: int = LARGEST_UNPACKED) -> Contents:
    """Raises `Refusal` as `check_zip` does, and for a damaged file. It writes only plain files."""
    with opened(file, largest) as package:
        folder.mkdir(parents=True, exist_ok=True)
        for path, entry in package.entries.items():
            place = folder / path
            place.parent.mkdir(parents=True, exist_ok=True)
            try:
                with place.open("xb") as unpacked:
                    unpacked.writelines(_checked_pieces(package.archive, entry))
            except _DAMAGE:
                raise damaged(f"The file {quoted(path)} in the zip is damaged") from None
            if entry.file_size < _LARGEST_SCRIPT:
                _make_unix_text(place, path in STARTS or place.suffix == ".sh")
    for place in (folder, *folder.rglob("*")):
        place.chmod(_FOR_ALL)
    return package.contents


def _checked_pieces(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """They never exceed the size in the directory, which the check has bounded."""
    size = checksum = 0
    with archive.open(still_packed(entry)) as packed:
        stored = entry.compress_type == zipfile.ZIP_STORED
        for piece in iter(partial(packed.read, _PIECE), b"") if stored else _inflated(packed):
            size, checksum = size + len(piece), isal_zlib.crc32(piece, checksum)
            if size > entry.file_size:
                break
            yield piece
    if (size, checksum) != (entry.file_size, entry.CRC):
        raise zipfile.BadZipFile


def _inflated(packed: IO[bytes]) -> Iterator[bytes]:
    inflater = isal_zlib.decompressobj(-15)
    while not inflater.eof:
        data = inflater.unconsumed_tail or packed.read(_PIECE)
        piece = inflater.decompress(data, _PIECE)
        if not data and not piece:
            return
        yield piece


def _make_unix_text(file: Path, named_as_script: bool) -> None:
    """A shell fails at a byte order mark or a carriage return, with a baffling message."""
    data = text = file.read_bytes()
    if named_as_script and data.startswith(codecs.BOM_UTF16_LE):  # as PowerShell's > writes
        text = data.decode("utf-16", "replace").encode()
    text = text.removeprefix(codecs.BOM_UTF8)
    is_script = (named_as_script or text.startswith((b"#!/", b"#! /"))) and b"\0" not in text
    if is_script and (text := text.replace(b"\r\n" if b"\n" in text else b"\r", b"\n")) != data:
        file.write_bytes(text)
