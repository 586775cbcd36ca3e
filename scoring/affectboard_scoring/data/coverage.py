"""Does a file hold the right items? Shared by tables of items and of recordings."""

import numpy as np

from ..contract.arrays import Column, Ints
from ..contract.problems import EXAMPLES, Problem, counted, quoted
from ..tables.arrow import compute
from ..tables.ids import UNKNOWN
from ..tables.names import fold
from ..tables.sheet import Sheet, Table
from .manifest import Manifest


def rows_problem(
    code: str, cause: str, fix: str, rows: Ints, table: Table, position: int
) -> Problem:
    """A problem whose examples are the first of these rows, each with its cell at `position`."""
    shown = rows[:EXAMPLES].tolist()
    cells = compute.take(table.columns[position], rows[:EXAMPLES]).to_pylist()
    examples = [
        f"{where}, {quoted(cell)}"
        for where, cell in zip(table.locations(shown), cells, strict=True)
    ]
    return Problem(code, cause, fix, examples, len(rows))


def unknown_ids(places: Ints, table: Table, position: int, fix: str) -> list[Problem]:
    """A problem for the rows whose ids were not found, if there are any."""
    if not len(rows := np.flatnonzero(places == UNKNOWN)):
        return []
    cause = (
        f"{counted(len(rows), 'row has', 'rows have')} an id that is empty or not in this challenge"
    )
    return [rows_problem("unknown_id", cause, fix, rows, table, position)]


def repeated_ids(places: Ints, table: Table, position: int) -> list[Problem]:
    """A problem for the rows whose item an earlier row has, if there are any."""
    known = np.flatnonzero(places != UNKNOWN)
    if np.bincount(places[known], minlength=1).max() <= 1:
        return []
    _, first = np.unique(places[known], return_index=True)
    repeats = np.delete(known, first)
    shown = repeats[:EXAMPLES].tolist()
    originals = [int(np.argmax(places == places[row])) for row in shown]
    where = table.locations(shown + originals)
    cells = (quoted(table.columns[position][row].as_py()) for row in shown)
    examples = [
        f"{repeat} repeats {original}, {cell}"
        for repeat, original, cell in zip(where, where[len(shown) :], cells, strict=False)
    ]
    cause = f"{counted(len(repeats), 'row repeats', 'rows repeat')} an id"
    return [Problem("repeated_id", cause, "Keep one row for each id.", examples, len(repeats))]


def foreign_ids(places: Ints, table: Table, position: int, manifest: Manifest) -> list[Problem]:
    """Ids that are unknown or belong to another split."""
    if not len(places) or (places.min() >= 0 and places.max() < len(manifest.ids)):
        return []
    problems = unknown_ids(
        places, table, position, f"Use the ids of the template, such as {manifest.ids[0]}."
    )
    first = len(manifest.ids)
    for split, ids in manifest.other_splits().items():
        if len(rows := np.flatnonzero((places >= first) & (places < first + len(ids)))):
            whose = (
                "The file is"
                if len(rows) == len(places)
                else counted(len(rows), "row is", "rows are")
            )
            cause = f"{whose} for the {split} split, not the {manifest.split} split"
            fix = f"Send predictions for the {manifest.split} items, and only those."
            problems.append(rows_problem("other_split", cause, fix, rows, table, position))
        first += len(ids)
    return problems


def missing_ids(absent: Ints, ids: Column, word: str, fix: str) -> list[Problem]:
    """A problem for the items that no row has, if there are any."""
    if not len(absent):
        return []
    cause = f"{counted(len(absent), f'{word} is', f'{word}s are')} missing"
    return [
        Problem(
            "missing_id", cause, fix, compute.take(ids, absent[:EXAMPLES]).to_pylist(), len(absent)
        )
    ]


def other_track(sheet: Sheet, manifest: Manifest) -> list[Problem]:
    """For a sheet that lacks columns: the track that it does fit."""
    header = set(map(fold, sheet.header))
    own = set(map(fold, manifest.targets))
    for track, targets in manifest.other_tracks().items():
        theirs = set(map(fold, targets))
        if theirs <= header and not (own - theirs) & header:
            meant = quoted(manifest.track)
            cause = f"The file has the columns of the track {quoted(track)}, not of {meant}"
            return [
                Problem(
                    "other_track", cause, f"Send it to {quoted(track)}, or choose another file."
                )
            ]
    return []
