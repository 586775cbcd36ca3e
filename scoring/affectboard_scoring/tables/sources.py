"""What a caller may pass as a file, opened as sheets."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias, Union, cast

from ..contract.problems import Problem, Refusal, listed, refuse_if_any
from .csv_sheet import CsvSheet
from .dialect import LONGEST_LINE, RowTest
from .frame import FrameSheet
from .members import MEGABYTE, Member, could_be_table, too_large
from .sheet import Sheet
from .text import read_content
from .unpack import unpack

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = Union[
    str, "os.PathLike[str]", bytes, IO[bytes], IO[str], "pd.DataFrame", list[Member]
]


@dataclass(frozen=True)
class Limits:
    """How much a file may hold."""

    size: int  # in bytes, for the file and for what it unpacks to
    lines: int = 0  # short lines swell when parsed; 0 for no limit
    usual_size: int = 0  # up to this, counting them is not worth its time
    strict: bool = True  # False reads a doubtful file in the way that a CSV parser would
    longest_line: int = LONGEST_LINE  # in bytes


OWN_FILES = Limits(1_000 * MEGABYTE)  # for an organizer's


def open_sheet(
    source: Source, names: Collection[str], enough: int, limits: Limits = OWN_FILES
) -> Sheet:
    """The one table in `source`. Its header is the line that has `enough` of `names`."""
    # A new upload must leave no doubt. A stored one may date from when only text was read.
    return one_sheet(open_sheets(source, names, enough, limits, text_first=not limits.strict))


def one_sheet(sheets: list[Sheet]) -> Sheet:
    """The only one, or a `Refusal` that names them all."""
    if len(sheets) > 1:
        candidates = listed((sheet.name for sheet in sheets), 10)
        cause = f"There are {len(sheets):,} files that could be the table: {candidates}"
        fix = "Send only the one you mean."
        raise Refusal(Problem("several_files", cause, fix, count=len(sheets)))
    return sheets[0]


def open_sheets(
    source: Source,
    names: Collection[str],
    enough: int,
    limits: Limits,
    starts_rows: RowTest | None = None,
    text_first: bool = True,
) -> list[Sheet]:
    """Every table in `source`.

    With `text_first`, workbooks and Parquet files count only where no text file is a table.
    """
    if hasattr(source, "iloc"):
        return [FrameSheet(cast("pd.DataFrame", source))]
    files = files_in(source, limits)
    texts = [file for file in files if file.form == "text"]
    if text_first and 0 < len(texts) < len(files):
        if not all(map(_is_txt, texts)):
            return _sheets(texts, names, enough, limits, starts_rows)
        with suppress(Refusal):
            return _sheets(texts, names, enough, limits, starts_rows, among_others=True)
        files = [file for file in files if file.form != "text"]
    return _sheets(files, names, enough, limits, starts_rows)


def _sheets(
    files: list[Member],
    names: Collection[str],
    enough: int,
    limits: Limits,
    starts_rows: RowTest | None,
    among_others: bool = False,
) -> list[Sheet]:
    """Among others, a .txt file or a workbook's sheet that is no table is taken for a note."""
    files = _with_workbooks_as_text(files, limits.size)
    _limit_lines([file for file in files if file.form != "parquet"], limits)
    among_others = among_others or len(files) > 1
    room = limits.size - sum(len(file.data) for file in files if file.form != "parquet")
    found: list[tuple[Member, Sheet]] = []
    problems: list[Problem] = []
    for file in files:
        maybe_note = among_others and (file.form == "sheet" or _is_txt(file))
        try:
            if file.form == "parquet":
                from .parquet import ParquetSheet

                parquet = ParquetSheet(file, limits.size, room)
                room = parquet.room
                found.append((file, parquet))
            else:
                sheet = CsvSheet(
                    file, names, enough, starts_rows, limits.strict, limits.longest_line
                )
                if sheet.dialect.recognised or not maybe_note:
                    found.append((file, sheet))
        except Refusal as refusal:
            if not maybe_note:
                problems += [_naming(file, problem) for problem in refusal.problems]
    if not found and not problems:
        labels = listed((file.label for file in files), 10)
        what = "sheets" if all(file.sheet_title for file in files) else "files"
        cause = f"None of these {what} has the expected columns: {labels}"
        problems.append(Problem("missing_column", cause, "Start from the template."))
    refuse_if_any(problems[:20])
    _require_one_sheet_each([file for file, _ in found])
    return [sheet for _, sheet in found]


def _is_txt(file: Member) -> bool:
    return file.name.casefold().endswith(".txt")


def _naming(file: Member, problem: Problem) -> Problem:
    return replace(problem, cause=f"{file.label}: {problem.cause}") if file.label else problem


def _require_one_sheet_each(tables: list[Member]) -> None:
    titles: dict[str, list[str]] = {}
    for table in tables:
        if table.sheet_title:
            titles.setdefault(table.name, []).append(table.sheet_title)
    for name, several in titles.items():
        if len(several) > 1:
            cause = (
                f"{name or 'The workbook'} has {len(several):,} sheets "
                f"that could be the table: {listed(several, 10)}"
            )
            fix = "Keep only the one you mean, or save it as CSV."
            raise Refusal(Problem("several_sheets", cause, fix, count=len(several)))


def files_in(source: Source, limits: Limits) -> list[Member]:
    """The files in `source` that could be tables, unpacked."""
    limit = limits.size
    if isinstance(source, list) and all(isinstance(file, Member) for file in source):
        files = source
    elif isinstance(source, str | os.PathLike):
        files = _files_at(Path(source), limit)
    elif not isinstance(source, bytes) and not hasattr(source, "read"):
        given = type(source).__name__
        raise TypeError(f"Give a path, bytes, an open file or a DataFrame, not {given}.")
    else:
        data = source if isinstance(source, bytes) else cast(IO[bytes], source).read(limit + 1)
        files = unpack(data.encode() if isinstance(data, str) else data, limit)
    if not files:
        cause = "The archive or folder holds no .csv, .tsv, .txt, .xlsx or .parquet file"
        fix = "Add the table as CSV; other formats, such as JSON and ARFF, are not read."
        raise Refusal(Problem("empty", cause, fix))
    return files


def _with_workbooks_as_text(files: list[Member], limit: int) -> list[Member]:
    workbooks = [file for file in files if file.form == "workbook"]
    if not workbooks:
        return files
    from .workbooks import sheets_as_text

    return [file for file in files if file.form != "workbook"] + sheets_as_text(workbooks, limit)


def _limit_lines(files: list[Member], limits: Limits) -> None:
    if not limits.lines or sum(len(file.data) for file in files) <= limits.usual_size:
        return
    if sum(max(map(file.data[:].count, b"\r\n")) for file in files) > limits.lines:
        cause = f"The file has more than the limit of {limits.lines:,} lines"
        fix = "Send only this track's predictions for one split."
        raise Refusal(Problem("too_large", cause, fix))


def _files_at(path: Path, limit: int) -> list[Member]:
    try:
        if not path.is_dir():
            if path.stat().st_size > limit:
                raise too_large(limit)
            return unpack(read_content(path), limit)
        inside = {
            file.relative_to(path).as_posix(): file
            for file in sorted(path.rglob("*"))
            if file.is_file()
        }
        inside = {name: file for name, file in inside.items() if could_be_table(name)}
        if sum(file.stat().st_size for file in inside.values()) > limit:
            raise too_large(limit)
        return [
            replace(member, name=member.name or name.removesuffix(".gz"))
            for name, file in inside.items()
            for member in _files_at(file, limit)
        ]
    except OSError as error:
        cause = f"{path} cannot be read: {error.strerror}"
        raise Refusal(Problem("unreadable", cause, "Check the path.")) from None
