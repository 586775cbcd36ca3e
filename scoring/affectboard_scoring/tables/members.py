"""The files inside an upload or a folder, and which of them could be tables."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from ..contract.problems import Problem, Refusal
from .formats import not_a_table
from .text import Content

MEGABYTE = 1_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".parquet")

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an .xls workbook, or one with a password",
    b"\x93NUMPY": "a NumPy array",
    b"%PDF": "a PDF",
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"\xfd7zXZ": "an xz archive",
    b"BZh9": "a bzip2 archive",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
}


@dataclass
class Member:
    """One file, or one sheet of a workbook."""

    name: str  # its path inside an archive; empty for a file uploaded as it is
    data: Content
    form: Literal["text", "parquet", "workbook", "sheet"] = "text"  # a sheet is a workbook's text
    sheet_title: str = ""  # where its workbook has several

    @property
    def label(self) -> str:
        """How messages name it; empty if the upload is this one table."""
        return f'{self.name} sheet "{self.sheet_title}"'.lstrip() if self.sheet_title else self.name


def too_large(limit: int, verb: str = "is") -> Refusal:
    """The refusal of a file that is, or "unpacks to", more than `limit` bytes."""
    cause = f"The file {verb} more than the limit of {limit / MEGABYTE:,.0f} MB"
    return Refusal(Problem("too_large", cause, "Send only this track's predictions for one split."))


def is_litter(path: str) -> bool:
    """What operating systems and editors leave in a folder."""
    parts = [part.casefold() for part in PurePosixPath(path).parts if part != ".."]
    return any(part in _LITTER or part.startswith((".", "~$")) for part in parts)


def could_be_table(path: str) -> bool:
    """Whether a file in an archive or a folder is worth opening, going by its name."""
    name = PurePosixPath(path).name.casefold()
    return (
        not is_litter(path)
        and name.endswith(TABLE_SUFFIXES)
        and not name.startswith(("readme", "licen"))
    )


def packing(data: Content) -> Literal["gzip", "zip", "tar", None]:
    """How a file is packed, going by its first bytes."""
    if data[:2] == b"\x1f\x8b":
        return "gzip"
    if data[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
        return "zip"
    return "tar" if data[257:263] in (b"ustar\0", b"ustar ") else None


def unpacked_member(name: str, data: Content) -> Member:
    """A file that is no archive, as text or Parquet. Other known formats are refused by name."""
    for signature, what in _NOT_TABLES.items():
        if data[: len(signature)] == signature:
            raise not_a_table(what)
    return Member(name, data, "parquet" if data[:4] == b"PAR1" else "text")
