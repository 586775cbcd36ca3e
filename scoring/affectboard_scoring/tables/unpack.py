"""Open an upload: a plain file, gzip, zip or tar, within a limit on what it unpacks to."""

import copy
import io
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, cast

from isal import igzip, isal_zlib

from ..contract.problems import Problem, Refusal
from .formats import not_a_table

MEGABYTE = 1_000_000
MOST_MEMBERS = 10_000
MOST_NESTING = 2
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz")

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x93NUMPY": "a NumPy array",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"\xfd7zXZ": "an xz archive",
    b"BZh9": "a bzip2 archive",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
}
# A damaged or encrypted archive is reported in all of these ways.
_DAMAGE: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zipfile.BadZipFile,
    tarfile.TarError,
    cast(type[Exception], isal_zlib.error),
)


@dataclass
class Member:
    name: str  # its path inside an archive; empty for a file uploaded as it is
    data: bytes


def too_large(limit: int, verb: str = "is") -> Refusal:
    cause = f"The file {verb} more than the limit of {limit / MEGABYTE:,.0f} MB"
    return Refusal(Problem("too_large", cause, "Send only this track's predictions for one split."))


def is_litter(path: str) -> bool:
    """What operating systems and editors leave in a folder."""
    parts = [part.casefold() for part in PurePosixPath(path).parts if part != ".."]
    return any(part in _LITTER or part.startswith((".", "~$")) for part in parts)


def could_be_table(path: str) -> bool:
    name = PurePosixPath(path).name.casefold()
    return (
        not is_litter(path)
        and name.endswith(TABLE_SUFFIXES)
        and not name.startswith(("readme", "licen"))
    )


def unpack(data: bytes, limit: int) -> list[Member]:
    """The files in `data` that could be tables."""
    if len(data) > limit:
        raise too_large(limit)
    try:
        return list(_Unpacker(limit).members(Member("", data), 0))
    except Refusal:
        raise
    except _DAMAGE:
        cause = "The archive is damaged, incomplete or protected by a password"
        raise Refusal(Problem("damaged", cause, "Pack it again, or send the plain CSV.")) from None


def _limit_members(count: int) -> None:
    if count > MOST_MEMBERS:
        cause = f"The archive holds more than the limit of {MOST_MEMBERS:,} files"
        raise Refusal(Problem("too_large", cause, "Pack only the predictions."))


def _inflated(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """ISA-L inflates much faster than the zlib in zipfile, which is asked only for the packed bytes."""
    packed = copy.copy(entry)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
    del packed.CRC
    data = archive.read(packed)
    if entry.compress_type == zipfile.ZIP_DEFLATED:
        data = isal_zlib.decompressobj(-15).decompress(data, entry.file_size + 1)
    if (len(data), isal_zlib.crc32(data)) != (entry.file_size, entry.CRC):
        raise zipfile.BadZipFile(entry.filename)
    return data


class _Unpacker:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.left = limit

    def members(self, file: Member, depth: int) -> Iterator[Member]:
        if file.data.startswith(b"\x1f\x8b"):
            inner = self._gzip(file)
        elif file.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            inner = self._zip(file.data)
        elif file.data[257:263] in (b"ustar\0", b"ustar "):
            inner = self._tar(file.data)
        else:
            for signature, what in _NOT_TABLES.items():
                if file.data.startswith(signature):
                    raise not_a_table(what)
            yield file
            return
        if depth == MOST_NESTING:
            cause = f"The file is packed more than {MOST_NESTING} times over"
            raise Refusal(Problem("too_nested", cause, "Pack it once."))
        for member in inner:
            yield from self.members(member, depth + 1)

    def _read(self, stream: IO[bytes] | igzip.IGzipFile) -> bytes:
        pieces = []
        with stream:
            while piece := stream.read(min(self.left + 1, 4 * MEGABYTE)):
                self.left -= len(piece)
                if self.left < 0:
                    raise too_large(self.limit, "unpacks to")
                pieces.append(piece)
        return b"".join(pieces)

    def _gzip(self, file: Member) -> Iterator[Member]:
        yield Member(
            file.name.removesuffix(".gz"),
            self._read(igzip.IGzipFile(fileobj=io.BytesIO(file.data))),
        )

    def _zip(self, data: bytes) -> Iterator[Member]:
        _limit_members(data.count(b"PK\x01\x02"))  # before zipfile builds an object for each
        archive = zipfile.ZipFile(io.BytesIO(data))
        if {"[Content_Types].xml", "mimetype", "Index/Document.iwa"} & set(archive.namelist()):
            raise not_a_table("a spreadsheet workbook")
        for entry in archive.infolist():
            name = entry.filename.replace("\\", "/")
            if entry.is_dir() or not could_be_table(name):
                continue
            if entry.file_size > self.left:
                raise too_large(self.limit, "unpacks to")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise not_a_table("a zip packed with an unusual method")
            self.left -= entry.file_size
            yield Member(name, _inflated(archive, entry))

    def _tar(self, data: bytes) -> Iterator[Member]:
        self.left = min(
            self.limit, self.left + len(data)
        )  # the same bytes were counted as gzip's output
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for count, entry in enumerate(archive, 1):
                _limit_members(count)
                if (
                    entry.isfile()
                    and could_be_table(entry.name)
                    and (stream := archive.extractfile(entry))
                ):
                    yield Member(entry.name, self._read(stream))
