"""What a caller may pass as a file, opened as sheets."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias, Union, cast

from ..problems import Problem, Refusal, listed
from .frame import FrameSheet
from .layout import RowTest
from .sheet import CsvSheet, Sheet
from .unpack import MEGABYTE, Member, could_be_table, too_large, unpack

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = Union[str, "os.PathLike[str]", bytes, IO[bytes], IO[str], "pd.DataFrame"]


@dataclass(frozen=True)
class Limits:
    size: int  # in bytes, for the file and for what it unpacks to
    lines: int = 0  # short lines swell when parsed; 0 for no limit
    usual_size: int = 0  # up to this, counting them is not worth its time


OWN_FILES = Limits(1_000 * MEGABYTE)  # for an organizer's


def open_sheet(source: Source, names: Collection[str], enough: int, limits: Limits = OWN_FILES) -> Sheet:
    """The one table in `source`. Its header is the line that has `enough` of `names`."""
    if hasattr(source, "iloc"):
        return FrameSheet(cast("pd.DataFrame", source))
    files = _files(source, limits)
    files = [file for file in files if not file.name.casefold().endswith(".txt")] or files
    if len(files) > 1:
        cause = f"There are {len(files):,} files that could be the table: {listed((f.name for f in files), 10)}"
        raise Refusal(Problem("several_files", cause, "Send only the one you mean.", count=len(files)))
    files[0].name = ""
    return CsvSheet(files[0], names, enough)


def open_sheets(
    source: Source, names: Collection[str], enough: int, limits: Limits, starts_rows: RowTest
) -> list[Sheet]:
    """Every table in `source`."""
    if hasattr(source, "iloc"):
        return [FrameSheet(cast("pd.DataFrame", source))]
    sheets: list[Sheet] = []
    problems = []
    for file in _files(source, limits):
        try:
            sheets.append(CsvSheet(file, names, enough, starts_rows))
        except Refusal as refusal:
            problems += [replace(p, cause=f"{file.name}: {p.cause}") if file.name else p for p in refusal.problems]
    if problems:
        raise Refusal(*problems[:20])
    return sheets


def _files(source: Source, limits: Limits) -> list[Member]:
    limit = limits.size
    if isinstance(source, str | os.PathLike):
        files = _files_at(Path(source), limit)
    else:
        data = source if isinstance(source, bytes) else cast(IO[bytes], source).read(limit + 1)
        files = unpack(data.encode() if isinstance(data, str) else data, limit)
    if not files:
        raise Refusal(Problem("empty", "The archive or folder holds no .csv, .tsv or .txt file", "Add the table."))
    counting = limits.lines and sum(len(file.data) for file in files) > limits.usual_size
    if counting and sum(max(file.data.count(end) for end in b"\r\n") for file in files) > limits.lines:
        cause = f"The file has more than the limit of {limits.lines:,} lines"
        raise Refusal(Problem("too_large", cause, "Send only this track's predictions for one split."))
    return files


def _files_at(path: Path, limit: int) -> list[Member]:
    try:
        if not path.is_dir():
            if path.stat().st_size > limit:
                raise too_large(limit)
            return unpack(path.read_bytes(), limit)
        inside = {file.relative_to(path).as_posix(): file for file in sorted(path.rglob("*")) if file.is_file()}
        inside = {name: file for name, file in inside.items() if could_be_table(name)}
        if sum(file.stat().st_size for file in inside.values()) > limit:
            raise too_large(limit)
        return [
            Member(member.name or name.removesuffix(".gz"), member.data)
            for name, file in inside.items()
            for member in _files_at(file, limit)
        ]
    except OSError as error:
        raise Refusal(Problem("unreadable", f"{path} cannot be read: {error.strerror}", "Check the path.")) from None
