"""Read an organizer's table of files, speakers and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Column, Floats
from affectboard_scoring.contract.problems import counted, listed, refuse_if_any
from affectboard_scoring.data.labels import LARGEST_LABEL
from affectboard_scoring.tables.cells import EMPTY, Cells, is_no_label, trimmed
from affectboard_scoring.tables.columns import find_columns, missing_columns
from affectboard_scoring.tables.names import fold
from affectboard_scoring.tables.sheet import Sheet, Table
from affectboard_scoring.tables.sources import open_sheet

from .locating import locate_files

_FILE_COLUMNS = ("file", "filename", "file_id", "path", "audio", "wav")
_SPEAKER_COLUMNS = ("speaker", "speaker_id", "subject", "subject_id", "participant")
# Folded; the challenge writes the last three.
_NOT_LABELS = ("", "unnamed:0", "index", "id", "split", "fileid", "speaker")


@dataclass(frozen=True)
class Columns:
    """What is left out is found by its usual name; all other columns are then labels."""

    file: str | None = None
    speaker: str | None = None
    labels: Sequence[str] = ()
    classes: Sequence[str] = ()  # labels that are classes although they are written as numbers
    attributes: Sequence[str] = ()


@dataclass
class Corpus:
    """The table's columns, with a value for each of its rows."""

    files: list[Path | None]  # None where the folder lacks it
    sources: list[str]  # within the folder, or else as the table has it
    speakers: list[str]
    unlisted: int  # audio files that the table does not name
    ignored: list[str] = field(default_factory=list)  # columns
    scores: dict[str, Floats] = field(default_factory=dict)
    classes: dict[str, list[str | None]] = field(default_factory=dict)
    attributes: dict[str, list[str | None]] = field(default_factory=dict)


def read_corpus(audio: Path, path: Path, columns: Columns) -> Corpus:
    """The table's rows, each with its audio file. Refuses with all that is wrong."""
    problems: list[Problem] = []
    file_names = [columns.file] if columns.file else _FILE_COLUMNS
    speaker_names = [columns.speaker] if columns.speaker else _SPEAKER_COLUMNS
    sheet = open_sheet(path, [*file_names, *speaker_names], 2)
    file = _first_of(sheet, file_names, "file", problems)
    speaker = _first_of(sheet, speaker_names, "speaker", problems)
    attributes = _named(sheet, columns.attributes, problems)
    classes = _named(sheet, columns.classes, problems)
    taken = (file, speaker, *attributes.values())
    others = [
        name.strip()
        for n, name in enumerate(sheet.header)
        if n not in taken and fold(name) not in _NOT_LABELS
    ]
    labels = _named(sheet, list(dict.fromkeys(columns.labels or others)), problems) | classes
    if not labels:
        raise Refusal(Problem("missing_column", "The table has no column of labels", "Add one."))

    in_use = (file, speaker, *labels.values())
    telling = [name for name, position in attributes.items() if position in in_use]
    if telling:
        cause = f"{listed(telling)} names files, speakers or labels, so it cannot be an attribute"
        raise Refusal(Problem("bad_option", cause, "Leave out that --attribute."))

    table = sheet.read([*taken, *labels.values()], [])
    cells, problems = Cells(table, allow_empty=True), problems + table.problems
    files, unlisted = locate_files(audio, table, file, problems)
    speakers = trimmed(table.columns[speaker]).to_pylist()
    cells.note(EMPTY, sheet.header[speaker], speaker, np.array([name is None for name in speakers]))
    refuse_if_any(problems + cells.problems())
    sources = [
        path.relative_to(audio).as_posix() if path else given
        for path, given in zip(files, trimmed(table.columns[file]).to_pylist(), strict=True)
    ]
    corpus = Corpus(files, sources, [fold(name) for name in speakers], unlisted)
    corpus.ignored = [
        name for n, name in enumerate(sheet.header) if name.strip() and n not in table.columns
    ]
    corpus.attributes = {
        name: _names(table.columns[position]) for name, position in attributes.items()
    }
    for name, position in labels.items():
        if name not in classes and _is_mostly_numbers(table, position):
            corpus.scores[name] = cells.numbers(name, position, LARGEST_LABEL)
        else:
            corpus.classes[name] = _names(table.columns[position])
    refuse_if_any(cells.problems() + _not_classes(corpus.classes))
    return corpus


def _first_of(sheet: Sheet, names: Sequence[str], what: str, problems: list[Problem]) -> int:
    if found := find_columns(sheet, names, problems):
        return next(iter(found.values()))
    fix = f"Name the column with --{what}-column; the header has {listed(sheet.header, 12)}."
    raise Refusal(missing_columns(sheet, names[:1], fix))


def _named(sheet: Sheet, names: Sequence[str], problems: list[Problem]) -> dict[str, int]:
    """By the table's own spelling."""
    found = find_columns(sheet, names, problems)
    if missing := [name for name in names if name not in found]:
        raise Refusal(*problems, missing_columns(sheet, missing))
    return {sheet.header[position].strip(): position for position in found.values()}


def _is_mostly_numbers(table: Table, position: int) -> bool:
    """So that one slip in a column of ratings is reported, and does not turn them into classes."""
    numbers = Cells(table, allow_empty=True).numbers("", position, LARGEST_LABEL)
    return bool(2 * (~np.isnan(numbers)).sum() > sum(map(bool, _names(table.columns[position]))))


def _names(column: Column) -> list[str | None]:
    """Names that differ only in case or spacing get the first one's spelling."""
    spellings: dict[str, str] = {}
    cells = trimmed(column).to_pylist()
    return [
        None if cell is None or is_no_label(cell) else spellings.setdefault(fold(cell), cell)
        for cell in cells
    ]


def _not_classes(columns: dict[str, list[str | None]]) -> list[Problem]:
    fix = "Name the columns of labels with --label, and describe clips with --attribute."
    distinct = {name: len(set(filter(None, cells))) for name, cells in columns.items()}
    return [
        Problem(
            "class_count",
            f"The column {name} has {counted(count, 'value', 'different values')}",
            fix,
        )
        for name, count in distinct.items()
        if not 2 <= count <= len(columns[name]) / 2
    ]
