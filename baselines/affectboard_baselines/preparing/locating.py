"""Find the file that each row of an organizer's table names."""

from collections import Counter
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa

from affectboard_scoring import Problem
from affectboard_scoring.contract.arrays import Ints
from affectboard_scoring.contract.problems import counted
from affectboard_scoring.data.coverage import repeated_ids, rows_problem
from affectboard_scoring.tables.id_forms import tidy
from affectboard_scoring.tables.ids import UNKNOWN, IdIndex
from affectboard_scoring.tables.sheet import Table

from ..folders import files_in
from ..media.decoding import SUFFIXES


def locate_files(
    audio: Path, table: Table, position: int, problems: list[Problem]
) -> tuple[list[Path | None], int]:
    """Each row's file, or None where it is absent, and how many audio files no row names.

    If half of the files are absent, the folder or the column is taken to be the wrong one.
    """
    cells = tidy(table.columns[position].combine_chunks())
    given = [PurePosixPath(cell or "") for cell in cells.to_pylist()]
    names = {path.name for path in given}
    # A transcript or a note beside a clip must not stand in for it.
    files = [file for file in files_in(audio) if _is_audio(file) or file.name in names]
    present = [PurePosixPath(file.relative_to(audio).as_posix()) for file in files]
    places = IdIndex(pa.array(map(str, present), pa.string()), len(files)).locate(cells)
    places[_look_alikes(audio, given, present, places)] = UNKNOWN
    rows: Ints = np.flatnonzero(places == UNKNOWN)
    if 0 < 2 * len(rows) < len(places):
        rows = _unclear(rows, given, present)
    if len(rows):
        cause = counted(len(rows), "row names", "rows name")
        cause += " no file in the audio folder, or several"
        fix = "Give its path within that folder."
        problems.append(rows_problem("missing_file", cause, fix, rows, table, position))
    problems += repeated_ids(places, table, position)
    named = [None if place == UNKNOWN else files[place] for place in places]
    return named, sum(map(_is_audio, set(files).difference(named)))


def _unclear(rows: Ints, given: list[PurePosixPath], present: list[PurePosixPath]) -> Ints:
    """Those of these rows that name nothing, or that could mean several files."""
    endings: Counter[tuple[str, ...]] = Counter()
    for file in present:
        for parts in {file.parts, file.with_suffix("").parts}:
            endings.update(parts[first:] for first in range(len(parts)))
    return rows[[not given[row].name or endings[given[row].parts] > 1 for row in rows]]


def _is_audio(file: Path | PurePosixPath) -> bool:
    return file.suffix.lower() in SUFFIXES


def _look_alikes(
    audio: Path, given: list[PurePosixPath], present: list[PurePosixPath], places: Ints
) -> list[int]:
    """Rows that an id's loose rules match to another file: dev/x.wav to x.wav, 01.wav to 1.wav."""
    found = {row: present[place] for row, place in enumerate(places) if place != UNKNOWN}
    leading = {row: given[row].parts[: -len(file.parts)] for row, file in found.items()}
    kinds = set(leading.values())
    foreign = {folders for folders in kinds if not _leads_to(audio, folders, len(kinds) == 1)}
    return [
        row
        for row, file in found.items()
        if leading[row] in foreign
        or (_is_audio(given[row]) and given[row].stem.casefold() != file.stem.casefold())
    ]


def _leads_to(audio: Path, folders: tuple[str, ...], in_every_row: bool) -> bool:
    """The audio folder may have had another name when the table was made."""
    audio = audio.resolve()
    if not folders or folders[-1].casefold() == audio.name.casefold():
        return True
    others = {(parent / folders[-1]).resolve() for parent in (audio, audio.parent)} - {audio}
    return in_every_row and not any(other.is_dir() for other in others)
