"""Open gzip, zip and tar files, within a limit on what they unpack to."""

import copy
import io
import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO, cast

from isal import igzip, isal_zlib

from ..contract.problems import Problem, Refusal
from .formats import not_a_table
from .members import MEGABYTE, Member, could_be_table, packing, too_large, unpacked_member

MOST_MEMBERS = 10_000
MOST_NESTING = 2
_WORKBOOK_PART = "xl/workbook.xml"
_MARKUP_PER_BYTE = 4  # a workbook's XML is about this much longer than the same table as CSV
_OTHER_DOCUMENTS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}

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


def open_archive(data: bytes, limit: int) -> list[Member]:
    """The files in an archive that could be tables. A workbook, which is a zip, stays whole."""
    try:
        return list(_Unpacker(limit).members("", data, 0))
    except Refusal:
        raise
    except _DAMAGE:
        cause = "The archive is damaged, incomplete or protected by a password"
        raise Refusal(Problem("damaged", cause, "Pack it again, or send the plain CSV.")) from None


def _limit_members(count: int) -> None:
    if count > MOST_MEMBERS:
        cause = f"The archive holds more than the limit of {MOST_MEMBERS:,} files"
        raise Refusal(Problem("too_large", cause, "Pack only the predictions."))


def still_packed(entry: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """For this, zipfile gives the entry's bytes as they are. ISA-L inflates and checks faster."""
    packed = copy.copy(entry)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
    del packed.CRC
    return packed


def _inflated(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    data = archive.read(still_packed(entry))
    if entry.compress_type == zipfile.ZIP_DEFLATED:
        data = isal_zlib.decompressobj(-15).decompress(data, entry.file_size + 1)
    if (len(data), isal_zlib.crc32(data)) != (entry.file_size, entry.CRC):
        raise zipfile.BadZipFile(entry.filename)
    return data


_File = tuple[str, bytes]


class _Unpacker:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.left = limit

    def members(self, name: str, data: bytes, depth: int) -> Iterator[Member]:
        match packing(data):
            case "gzip":
                inner = self._gzip(name, data)
            case "tar":
                inner = self._tar(data)
            case "zip":
                _limit_members(
                    data.count(b"PK\x01\x02")
                )  # before zipfile builds an object for each
                archive = zipfile.ZipFile(io.BytesIO(data))
                if _WORKBOOK_PART in archive.namelist():
                    parts = sum(entry.file_size for entry in archive.infolist())
                    self._spend(parts // _MARKUP_PER_BYTE)
                    yield Member(name, data, "workbook")
                    return
                inner = self._zip(archive)
            case None:
                yield unpacked_member(name, data)
                return
        if depth == MOST_NESTING:
            cause = f"The file is packed more than {MOST_NESTING} times over"
            raise Refusal(Problem("too_nested", cause, "Pack it once."))
        for inner_name, inner_data in inner:
            yield from self.members(inner_name, inner_data, depth + 1)

    def _spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise too_large(self.limit, "unpacks to")

    def _read(self, stream: IO[bytes] | igzip.IGzipFile) -> bytes:
        pieces = []
        with stream:
            while piece := stream.read(min(self.left + 1, 4 * MEGABYTE)):
                self._spend(len(piece))
                pieces.append(piece)
        return b"".join(pieces)

    def _gzip(self, name: str, data: bytes) -> Iterator[_File]:
        yield name.removesuffix(".gz"), self._read(igzip.IGzipFile(fileobj=io.BytesIO(data)))

    def _zip(self, archive: zipfile.ZipFile) -> Iterator[_File]:
        if _OTHER_DOCUMENTS & set(archive.namelist()):
            raise not_a_table("an office document other than xlsx")
        for entry in archive.infolist():
            name = entry.filename.replace("\\", "/")
            if entry.is_dir() or not could_be_table(name):
                continue
            self._spend(entry.file_size)
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise not_a_table("a zip packed with an unusual method")
            yield name, _inflated(archive, entry)

    def _tar(self, data: bytes) -> Iterator[_File]:
        # The same bytes were counted as gzip's output.
        self.left = min(self.limit, self.left + len(data))
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for count, entry in enumerate(archive, 1):
                _limit_members(count)
                wanted = entry.isfile() and could_be_table(entry.name)
                if wanted and (stream := archive.extractfile(entry)):
                    yield entry.name, self._read(stream)
