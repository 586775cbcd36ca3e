"""Admit people who signed on paper, from a table of email, name and team. All rows go in, or none."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.files.cells import trimmed
from affectboard_scoring.files.columns import find_columns, missing_columns
from affectboard_scoring.files.sources import Limits, Source, open_sheet
from affectboard_scoring.problems import refuse_if_any

from ..accounts.addresses import account_for, how_to_sign_in
from ..accounts.models import User
from ..challenges.changes import locked, log, notify
from ..challenges.models import Challenge
from ..core.errors import Conflict, Denied
from ..core.text import clean_line
from .licences import current_licence, record_signature, standing
from .models import Signature, Team
from .teams import add_member, name_key, new_team, team_of

MOST_ROWS = 10_000
_COLUMNS = ["email", "name", "team"]


@dataclass(frozen=True)
class Enrolled:
    user: User
    team: Team | None


def enrol(
    organizer: User | None,
    challenge: Challenge,
    roster: Source,
    mail: bool,
    on_progress: Callable[[str, int, int], None] = lambda *_: None,
) -> list[Enrolled]:
    names = [*_COLUMNS, "affiliation"]
    sheet = open_sheet(roster, names, len(_COLUMNS), limits=Limits(2_000_000))
    problems: list[Problem] = []
    positions = find_columns(sheet, names, problems)
    if missing := [name for name in _COLUMNS if name not in positions]:
        raise Refusal(*problems, missing_columns(sheet, missing))
    table = sheet.read(positions.values(), [])
    columns = [trimmed(table.columns[position]).fill_null("").to_pylist() for position in positions.values()]
    if len(columns[0]) > MOST_ROWS:
        raise Refusal(Problem("too_large", f"The roster has more than the limit of {MOST_ROWS:,} rows", "Split it."))

    enrolled: dict[int, Enrolled] = {}
    faults: dict[int, str] = {}
    with locked(challenge):
        for row, cells in enumerate(zip(*columns, strict=True)):
            try:
                with transaction.atomic():
                    if any(cells):
                        person = _admit(organizer, challenge, mail, *cells)
                        enrolled[person.user.pk] = person
            except Denied as denied:
                faults[row] = str(denied).rstrip(".")
            on_progress("admitting", row + 1, len(columns[0]))
        where = table.places(list(faults))
        problems += [Problem("bad_row", f"{place}: {why}") for place, why in zip(where, faults.values(), strict=True)]
        refuse_if_any(problems + table.problems)
    return list(enrolled.values())


def _admit(
    organizer: User | None,
    challenge: Challenge,
    mail: bool,
    email: str,
    name: str,
    team_name: str,
    affiliation: str = "",
) -> Enrolled:
    name = clean_line(name, "name")
    user = account_for(re.sub(r"(?i)^mailto:|^.*<(.*)>$", r"\1", email), name, challenge.slug)
    before = standing(user, challenge)
    if before.state in (Signature.Status.REFUSED, Signature.Status.REVOKED):
        raise Conflict(f"The signature of {user.email} was {before.state}. Approve it in the console, or drop the row.")
    if not before.admitted:
        signature = Signature(name=name, method=Signature.Method.PAPER, status=Signature.Status.APPROVED)
        signature.affiliation = clean_line(affiliation, "affiliation", required=False)
        signature.decided_at = timezone.now()
        record_signature(signature, user, current_licence(challenge))
        log(challenge, organizer, "enrolled someone", "signed on paper", user)
        if mail:
            notify(challenge, [user], "You are enrolled", f"An organizer has admitted you.{how_to_sign_in(user)}")
    team = team_of(user, challenge)
    key = name_key(clean_line(team_name, "team's name", required=False))
    if key and (team is None or team.name_key != key):
        team = challenge.teams.filter(name_key=key).first() or new_team(challenge, team_name)
        add_member(team, user)
    return Enrolled(user, team)
