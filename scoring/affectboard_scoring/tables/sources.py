"""What a caller may pass as a file, opened as sheets."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias, Union, cast

from ..contract.problems import Problem, Refusal, listed, refuse_if_any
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
    strict: bool = True  # False reads a doubtful file in the way that a CSV parser would


OWN_FILES = Limits(1_000 * MEGABYTE)  # for an organizer's


def open_sheet(
    source: Source, names: Collection[str], enough: int, limits: Limits = OWN_FILES
) -> Sheet:
    """The one table in `source`. Its header is the line that has `enough` of `names`."""
    sheets = open_sheets(source, names, enough, limits)
    if len(sheets) > 1:
        cause = f"There are {len(sheets):,} files that could be the table: {listed((s.name for s in sheets), 10)}"
        raise Refusal(
            Problem("several_files", cause, "Send only the one you mean.", count=len(sheets))
        )
    return sheets[0]


def open_sheets(
    source: Source,
    names: Collection[str],
    enough: int,
    limits: Limits,
    starts_rows: RowTest | None = None,
) -> list[Sheet]:
    """Every table in `source`. A .txt file that is no such table is taken for a note."""
    if hasattr(source, "iloc"):
        return [FrameSheet(cast("pd.DataFrame", source.to_frame() if source.ndim == 1 else source))]  # type: ignore[union-attr,operator]
    sheets: list[Sheet] = []
    problems, files = [], _files(source, limits)
    for file in files:
        maybe_note = len(files) > 1 and file.name.casefold().endswith(".txt")
        try:
            sheet = CsvSheet(file, names, enough, starts_rows, limits.strict)
            sheets += [sheet] if sheet.layout.recognised or not maybe_note else []
        except Refusal as refusal:
            named = [
                replace(p, cause=f"{file.name}: {p.cause}") if file.name else p
                for p in refusal.problems
            ]
            problems += [] if maybe_note else named
    if not sheets and not problems:
        cause = f"None of these files has the expected columns: {listed((file.name for file in files), 10)}"
        problems.append(Problem("missing_column", cause, "Start from the template."))
    refuse_if_any(problems[:20])
    return sheets


def _files(source: Source, limits: Limits) -> list[Member]:
    limit = limits.size
    if isinstance(source, str | os.PathLike):
        files = _files_at(Path(source), limit)
    elif not isinstance(source, bytes) and not hasattr(source, "read"):
        raise TypeError(
            f"Give a path, bytes, an open file or a DataFrame, not {type(source).__name__}."
        )
    else:
        data = source if isinstance(source, bytes) else cast(IO[bytes], source).read(limit + 1)
        files = unpack(data.encode() if isinstance(data, str) else data, limit)
    if not files:
        cause = "The archive or folder holds no .csv, .tsv or .txt file"
        mend = "Add the table as CSV; other formats, such as JSON and ARFF, are not read."
        raise Refusal(Problem("empty", cause, mend))
    counting = limits.lines and sum(len(file.data) for file in files) > limits.usual_size
    if (
        counting
        and sum(max(file.data.count(end) for end in b"\r\n") for file in files) > limits.lines
    ):
        cause = f"The file has more than the limit of {limits.lines:,} lines"
        raise Refusal(
            Problem("too_large", cause, "Send only this track's predictions for one split.")
        )
    return files


def _files_at(path: Path, limit: int) -> list[Member]:
    try:
        if not path.is_dir():
            if path.stat().st_size > limit:
                raise too_large(limit)
            return unpack(path.read_bytes(), limit)
        inside = {
            file.relative_to(path).as_posix(): file
            for file in sorted(path.rglob("*"))
            if file.is_file()
        }
        inside = {name: file for name, file in inside.items() if could_be_table(name)}
        if sum(file.stat().st_size for file in inside.values()) > limit:
            raise too_large(limit)
        return [
            Member(member.name or name.removesuffix(".gz"), member.data)
            for name, file in inside.items()
            for member in _files_at(file, limit)
        ]
    except OSError as error:
        raise Refusal(
            Problem("unreadable", f"{path} cannot be read: {error.strerror}", "Check the path.")
        ) from None
