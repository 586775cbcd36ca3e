"""Read a roster: a table of email, name, team and affiliation."""

import re
from typing import NamedTuple

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import refuse_if_any
from affectboard_scoring.tables.cells import is_no_label, trimmed
from affectboard_scoring.tables.columns import find_columns, missing_columns
from affectboard_scoring.tables.sources import Limits, Source, open_sheet

MOST_ROWS = 5_000  # uploads wait while a roster goes in, and on SQLite give up after a minute
_HEADINGS = {
    "email": ["email", "email address", "mail"],
    "name": ["name", "full name"],
    "team": ["team", "team name"],
    "affiliation": ["affiliation"],
}


class Row(NamedTuple):
    location: str  # such as "line 3"
    email: str
    name: str
    team: str
    affiliation: str


def read_roster(roster: Source) -> list[Row]:
    problems: list[Problem] = []
    sheet = open_sheet(
        roster, [name for names in _HEADINGS.values() for name in names], 3, Limits(2_000_000)
    )
    found = {
        field: list(find_columns(sheet, names, problems).values())
        for field, names in _HEADINGS.items()
    }
    if missing := [field for field in ("email", "name") if not found[field]]:
        raise Refusal(*problems, missing_columns(sheet, missing))
    table = sheet.read([positions[0] for positions in found.values() if positions], [])
    if (count := len(table.columns[found["email"][0]])) > MOST_ROWS:
        cause = f"The roster has more than the limit of {MOST_ROWS:,} rows"
        raise Refusal(Problem("too_large", cause, "Split it."))
    refuse_if_any(problems + table.problems)
    columns = [
        trimmed(table.columns[at[0]]).fill_null("").to_pylist() if at else [""] * count
        for at in found.values()
    ]
    rows = []
    locations = table.locations(list(range(count)))
    for location, email, name, team, affiliation in zip(locations, *columns, strict=True):
        if is_no_label(team) or team == "-":  # those marked NA must not end up in one team
            team = ""
        email = re.sub(r"(?i)^mailto:|^.*<(.*)>$", r"\1", email).lower()
        if email or name or team or affiliation:
            rows.append(Row(location, email, name, team, affiliation))
    return rows
