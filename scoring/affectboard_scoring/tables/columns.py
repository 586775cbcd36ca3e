"""Find columns by name."""

import re
from collections.abc import Sequence

from ..contract.problems import Problem, Refusal, counted, listed
from .ids import ID_ALIASES
from .names import fold, match_names
from .sheet import Sheet


def find_columns(sheet: Sheet, names: Sequence[str], problems: list[Problem]) -> dict[str, int]:
    """The position of each name that is there. A missing one is no problem.

    A doubled one is, unless its copies agree, as ids do after two tables were put side by side.
    """
    found: dict[str, list[int]] = {}
    for position, place in enumerate(match_names(sheet.header, names)):
        if place is not None:
            found.setdefault(names[place], []).append(position)
    copies = {name: positions for name, positions in found.items() if len(positions) > 1}
    if copies and (doubled := _drop_equal_copies(sheet, copies)):
        how_many = counted(len(doubled), "column appears", "columns appear")
        cause = f"{how_many} more than once: {listed(doubled)}"
        problems.append(Problem("doubled_column", cause, "Keep one of each.", count=len(doubled)))
    return {name: found[name][0] for name in names if name in found}


def _drop_equal_copies(sheet: Sheet, copies: dict[str, list[int]]) -> list[str]:
    """Such copies lose their name, and so are ignored. Returns the names whose copies differ."""
    try:
        cells = sheet.read([at for positions in copies.values() for at in positions], []).columns
    except Refusal:
        return list(copies)
    differing, dropped = [], set()
    for name, (first, *others) in copies.items():
        if all(cells[first].equals(cells[other]) for other in others):
            dropped.update(others)
        else:
            differing.append(name)
    sheet.header = tuple("" if at in dropped else name for at, name in enumerate(sheet.header))
    return differing


def find_id_column(
    sheet: Sheet,
    name: str,
    problems: list[Problem],
    taken: Sequence[str] = (),
    aliases: Sequence[str] = ID_ALIASES,
) -> int | None:
    """The column called `name`, or else one with a usual name for ids, or an unnamed index.

    Row numbers could pass for numeric ids and pair rows by position, so their like comes last.
    """
    if found := find_columns(sheet, [name], problems):
        return found[name]

    def numbered(position: int) -> bool:
        return all(
            re.fullmatch(r"0|[1-9]\d*", cell.strip())
            for cell in sheet.first_row[position : position + 1]
        )

    free = [alias for alias in aliases if fold(alias) not in map(fold, taken)]
    positions = list(find_columns(sheet, free, problems).values())
    if fold(sheet.header[0]) in ("", "unnamed:0") and not numbered(0):
        positions.append(0)
    return min(positions, key=numbered, default=None)


def missing_columns(sheet: Sheet, missing: Sequence[str], fix: str = "") -> Problem:
    """The problem that these columns are missing, with the names that the header has instead."""
    cause = f"{counted(len(missing), 'column is', 'columns are')} missing"
    cause += f"{' from ' + sheet.name if sheet.name else ''}: {listed(missing)}"
    seen = listed((name.strip() for name in sheet.header if name.strip()), 12) or "no names"
    fix = fix or f"Add or rename {'it' if len(missing) == 1 else 'them'}; the header has {seen}."
    return Problem("missing_column", cause, fix, count=len(missing))
