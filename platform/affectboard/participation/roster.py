"""Admit people who signed on paper, from a table of email, name and team. All rows go in, or none."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.files.cells import is_no_label, trimmed
from affectboard_scoring.files.columns import find_columns, missing_columns
from affectboard_scoring.files.sheet import Table
from affectboard_scoring.files.sources import Limits, Source, open_sheet
from affectboard_scoring.problems import refuse_if_any

from ..accounts.addresses import account_for, how_to_sign_in
from ..accounts.models import User
from ..challenges.changes import locked, log, notify
from ..challenges.models import Challenge
from ..core.errors import Conflict, Denied
from ..core.text import clean_line
from .licences import current_licence, record_signature, standing
from .models import Membership, Signature, Team
from .teams import add_member, name_key, new_team, team_of

MOST_ROWS = 5_000  # uploads wait while a roster goes in, and on SQLite give up after a minute
_HEADINGS = {
    "email": ["email", "email address", "mail"],
    "name": ["name", "full name"],
    "team": ["team", "team name"],
    "affiliation": ["affiliation"],
}


class _Row(NamedTuple):
    email: str
    name: str
    team: str
    affiliation: str


@dataclass(frozen=True)
class Enrolled:
    user: User
    team: Team | None
    must_sign_again: bool  # a roster vouches for the licence of its day, not for a later one


def summary(people: list[Enrolled]) -> str:
    outdated, teams = (
        sum(one.must_sign_again for one in people),
        {one.team for one in people if one.team},
    )
    text = f"Admitted: {len(people) - outdated}. Teams: {len(teams)}."
    return text + f" Must sign the new licence themselves: {outdated}." * bool(outdated)


def _read(roster: Source, problems: list[Problem]) -> tuple[Table, list[_Row]]:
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
        raise Refusal(
            Problem(
                "too_large",
                f"The roster has more than the limit of {MOST_ROWS:,} rows",
                "Split it.",
            )
        )
    columns = [
        trimmed(table.columns[at[0]]).fill_null("").to_pylist() if at else [""] * count
        for at in found.values()
    ]
    return table, [
        # Those whose team is NA or a dash have none; they must not end up in one together.
        _Row(
            re.sub(r"(?i)^mailto:|^.*<(.*)>$", r"\1", email).lower(),
            name,
            "" if is_no_label(team) or team == "-" else team,
            place,
        )
        for email, name, team, place in zip(*columns, strict=True)
    ]


def enrol(
    organizer: User | None,
    challenge: Challenge,
    roster: Source,
    mail: bool,
    on_progress: Callable[[str, int, int], None] = lambda *_: None,
) -> list[Enrolled]:
    problems: list[Problem] = []
    table, rows = _read(roster, problems)
    enrolled: dict[int, Enrolled] = {}
    faults: dict[int, str] = {}
    with locked(challenge):
        teams = _known_teams(challenge, rows)
        for number, row in enumerate(rows):
            try:
                with transaction.atomic():
                    if any(row):
                        user, outdated = _admit(organizer, challenge, mail, row)
                        enrolled[user.pk] = Enrolled(
                            user, _place(user, challenge, row.team, teams), outdated
                        )
            except Denied as denied:
                faults[number] = str(denied).rstrip(".")
            on_progress("admitting", number + 1, len(rows))
        where = table.places(list(faults))
        problems += [
            Problem("bad_row", f"{place}: {why}")
            for place, why in zip(where, faults.values(), strict=True)
        ]
        refuse_if_any(problems + table.problems)
    return list(enrolled.values())


def _known_teams(challenge: Challenge, rows: list[_Row]) -> dict[str, Team]:
    """By the key of their names. A team that has renamed itself is known by its members."""
    members = Membership.objects.filter(challenge=challenge, left_at=None).select_related(
        "team", "user"
    )
    team_by_address = {member.user.email: member.team for member in members}
    renamed = {
        name_key(row.team): team_by_address[row.email]
        for row in rows
        if row.email in team_by_address
    }
    return renamed | {team.name_key: team for team in challenge.teams.all() if team.name_key}


def _admit(
    organizer: User | None, challenge: Challenge, mail: bool, row: _Row
) -> tuple[User, bool]:
    name = clean_line(row.name, "name")
    user = account_for(row.email, name, challenge.slug)
    state = standing(user, challenge).state
    if state in (Signature.Status.REFUSED, Signature.Status.REVOKED):
        raise Conflict(
            f"The signature of {user.email} was {state}. Approve it in the console, or drop the row."
        )
    if state in ("unsigned", "pending"):
        signature = Signature(
            name=name, method=Signature.Method.PAPER, status=Signature.Status.APPROVED
        )
        signature.affiliation = clean_line(row.affiliation, "affiliation", required=False)
        signature.decided_at = timezone.now()
        record_signature(signature, user, current_licence(challenge))
        log(challenge, organizer, "enrolled someone", "signed on paper", user)
        if mail:
            notify(
                challenge,
                [user],
                "You are enrolled",
                f"An organizer has admitted you.{how_to_sign_in(user)}",
            )
    return user, state == "outdated"


def _place(user: User, challenge: Challenge, team_name: str, teams: dict[str, Team]) -> Team | None:
    team, key = team_of(user, challenge), name_key(team_name)
    if key and (team is None or team != teams.get(key)):
        team = teams.get(key) or new_team(challenge, team_name)
        add_member(team, user)
        teams[key] = team
    return team
