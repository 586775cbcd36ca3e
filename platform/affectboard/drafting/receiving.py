"""Lay the files that an organizer sent out as one folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from affectboard_scoring.challenge.definition_file import FILE_NAME
from affectboard_scoring.challenge.starter.samples import sample_or_refusal
from affectboard_scoring.contract.problems import Refusal, in_challenge_file, quoted
from affectboard_scoring.tables.members import could_be_table

from ..loading.unzip import unzip
from ..runtime.errors import Invalid

SentFile = tuple[str, IO[bytes]]  # with its name, which has no folder in it
_LONGEST_NAME = 200  # bytes
_OF_SEVERAL_SHEETS = ("several_sheets", "missing_column")  # too many are tables, or none is sure


def lay_out(files: Sequence[SentFile], folder: Path) -> None:
    """Zips are unpacked. It uses the place beside `folder` as well."""
    taken: set[str] = set()
    folder.mkdir()
    for name, file in files:
        sent = folder.parent / "sent"
        with sent.open("wb") as local:
            shutil.copyfileobj(file, local)
        if name.casefold().endswith(".zip"):
            names = set(map(str, unzip(sent, folder)))
        else:
            names = {name}
            _take_table(name, sent, folder)
        if twice := names & taken:
            raise Invalid(f"Two files are called {quoted(min(twice))}. Rename one.")
        taken |= names
    if any(folder.rglob(FILE_NAME)):
        raise Invalid(f"That zip has a {FILE_NAME} already, so send it as a challenge folder.")
    _unwrap(folder)


def _unwrap(folder: Path) -> None:
    """A zipped folder has all its files one level down."""
    inside = list(folder.iterdir())
    if len(inside) == 1 and inside[0].is_dir():
        moved = inside[0].rename(folder.parent / "unwrapped")
        folder.rmdir()
        moved.rename(folder)


def _take_table(name: str, sent: Path, folder: Path) -> None:
    """The guessing passes over a file that it cannot read, so say here what is wrong with one."""
    if len(name.encode()) > _LONGEST_NAME:
        raise Invalid(f"The name {quoted(name)} is too long. Rename the file.")
    if not could_be_table(name):
        raise Invalid(
            f"{quoted(name)} is not called like a table of labels. "
            "Send .csv, .tsv, .txt, .xlsx or .parquet files, or a zip of them."
        )
    if (folder / name).is_dir():
        raise Invalid(f"A file and a folder are both called {quoted(name)}. Rename one.")
    with in_challenge_file(name):
        try:
            sample_or_refusal(sent.replace(folder / name))
        except Refusal as refusal:
            if refusal.problems[0].code not in _OF_SEVERAL_SHEETS or not name.endswith(".xlsx"):
                raise
            raise Invalid(
                f"{quoted(name)} has several sheets. Save each that you need "
                "as a file of its own, such as train.csv, dev.csv and test.csv."
            ) from None
