"""Read texts from files: new ones to predict, and the transcripts of whole items."""

import re
from collections.abc import Sequence
from pathlib import Path

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import in_challenge_file, refuse_if_any
from affectboard_scoring.tables.columns import find_columns, find_id_column, missing_columns
from affectboard_scoring.tables.sources import open_sheet
from affectboard_scoring.tables.text import decode

from .transcripts import read_transcript

NamedText = tuple[str, str]


def read_whole_transcript(file: Path) -> str:
    """All that is said. A `.txt` file may also be plain text, without times."""
    try:
        return "\n".join(utterance.text for utterance in read_transcript(file))
    except Refusal:
        if file.suffix.lower() != ".txt" or not file.is_file():
            raise
        return decode(file.read_bytes())


def read_texts(file: Path, id_column: str, text_columns: Sequence[str]) -> list[NamedText]:
    """From a table with the challenge's columns, or from a `.txt` file with one text a line.

    A text without an id is named by its file and its number, as in `new-3`.
    """
    with in_challenge_file(file.name):
        if file.suffix.lower() != ".txt":
            return _read_table(file, id_column, text_columns)
        lines = enumerate(re.split(r"\r\n|\r|\n", decode(file.read_bytes())), 1)
        return [(f"{file.stem}-{number}", line) for number, line in lines if line.strip()]


def _read_table(file: Path, id_column: str, text_columns: Sequence[str]) -> list[NamedText]:
    sheet = open_sheet(file, [id_column, *text_columns], 1)
    problems: list[Problem] = []
    found = find_columns(sheet, text_columns, problems)
    if missing := [name for name in text_columns if name not in found]:
        fix = "Name the columns as the challenge does, or give a .txt file with one text a line."
        problems.append(missing_columns(sheet, missing, fix))
    id_position = find_id_column(sheet, id_column, problems, taken=text_columns)
    refuse_if_any(problems)
    table = sheet.read([at for at in (*found.values(), id_position) if at is not None], ())
    refuse_if_any(table.problems)
    rows = zip(*(table.columns[found[name]].to_pylist() for name in text_columns), strict=True)
    texts = ["\n".join(cell.strip() for cell in cells if cell) for cells in rows]
    ids = [None] * len(texts) if id_position is None else table.columns[id_position].to_pylist()
    return [
        ((name or "").strip() or f"{file.stem}-{number}", text)
        for number, (name, text) in enumerate(zip(ids, texts, strict=True), 1)
    ]
