"""Admit people who signed on paper, from a roster. All rows go in, or none."""

from collections import defaultdict
from collections.abc import Callable
from typing import cast

from django.db import transaction

from affectboard_scoring import Problem
from affectboard_scoring.contract.problems import refuse_if_any

from ..accounts.addresses import account_for, how_to_sign_in, is_verified
from ..accounts.models import User
from ..challenges.changes import locked, log, notify
from ..challenges.models import Challenge
from ..runtime.appearance import clean_name
from ..runtime.errors import Conflict, Denied
from ..runtime.text import clean_line
from .carrying import by_track, in_words
from .identity import remember, same_person
from .licences import admission_of, current_licence, other_account, record_signature, turned_away
from .models import LicenceVersion, Membership, Signature, Team
from .roster_file import Row
from .roster_newcomers import admit_newcomers, paper_signature
from .roster_outcome import WELCOME, Enrolled, joining, staying, welcome
from .roster_sorting import plain_rows
from .teams import add_member, name_key, new_team, team_of

_NAMES = ("name", "name_key", "look_key", "roster_keys")


def enrol(
    organizer: User | None,
    challenge: Challenge,
    rows: list[Row],
    mail: bool,
    on_progress: Callable[[str, int, int], None] = lambda *_: None,
) -> list[Enrolled]:
    """One result for each row. For a preview, call it in a transaction that is rolled back."""
    problems = []
    with locked(challenge):
        licence = current_licence(challenge)
        teams = list(Team.objects.filter(challenge=challenge).only(*_NAMES))
        newcomers, settled = plain_rows(challenge, rows, teams)
        admitted = admit_newcomers(organizer, licence, newcomers, mail)
        enrolled = {one.position: its for one, its in zip(newcomers, admitted, strict=True)}
        for one in settled:
            placement = staying(one.team, named=bool(one.team_key))
            user = cast(User, one.user)
            enrolled[one.position] = Enrolled(one.row, user, "admitted", one.team, placement)
        others = [position for position in range(len(rows)) if position not in enrolled]
        placing = _Teams(challenge, organizer, teams if others else [])
        for position in others:
            row = rows[position]
            try:
                enrolled[position] = _enrol_one(organizer, licence, placing, row, mail)
            except Denied as denied:
                problems.append(Problem("bad_row", f"{row.location}: {str(denied).rstrip('.')}"))
            on_progress("admitting", len(enrolled), len(rows))
        refuse_if_any(problems)
    return [enrolled[position] for position in range(len(rows))]


@transaction.atomic
def _enrol_one(
    organizer: User | None, licence: LicenceVersion, teams: "_Teams", row: Row, mail: bool
) -> Enrolled:
    challenge = licence.challenge
    user = account_for(row.email, clean_name(row.name, "name"), challenge.slug)
    if not is_verified(user):  # a sign-up that was begun, and never confirmed
        remember(user, user.email, only_in=challenge.slug)
    signatures = Signature.objects.filter(licence__challenge=challenge)
    known = signatures.filter(same_person(challenge, user)).exists()
    state = _admissible(user, challenge) if known else "unsigned"
    if state in ("unsigned", "pending"):
        _admit(organizer, licence, user, row, mail)
    return Enrolled(row, user, state, *teams.assign(user, row.team, known))


def _admissible(user: User, challenge: Challenge) -> str:
    """Where the person stands, if a roster may name them."""
    state = admission_of(user, challenge).state
    if state in ("admitted", "outdated"):
        return state
    if state == "unsigned" and (other := other_account(user, challenge)):
        raise Conflict(
            f"{user.email} shares a mailbox with {other.email}, and one mailbox is one person. "
            "Write that address, or drop the row."
        )
    if decision := state if state in Signature.TURNED_AWAY else turned_away(user, challenge):
        raise Conflict(
            f"The signature of {user.email} was {decision}. "
            "Only an approval in the console undoes that, so drop the row."
        )
    return state


def _admit(
    organizer: User | None, licence: LicenceVersion, user: User, row: Row, mail: bool
) -> None:
    challenge = licence.challenge
    affiliation = clean_line(row.affiliation, "affiliation", required=False)
    record_signature(paper_signature(clean_line(row.name, "name"), affiliation), user, licence)
    log(challenge, organizer, "enrolled someone", f"version {licence.number}, on paper", user)
    if mail:
        notify(challenge, [user], WELCOME, welcome(challenge, how_to_sign_in(user)))


class _Teams:
    """A challenge's teams, by their names and by those that earlier rosters used for them."""

    def __init__(self, challenge: Challenge, organizer: User | None, teams: list[Team]) -> None:
        self.challenge = challenge
        self.organizer = organizer
        self.called: dict[str, list[Team]] = defaultdict(list)
        for team in teams:
            for key in {name_key(team.name), *team.roster_keys}:
                self.called[key].append(team)

    def assign(self, user: User, name: str, known: bool) -> tuple[Team | None, str]:
        """The person's team after this row, and what the row does."""
        name = clean_line(name, "team's name", required=False)
        current = team_of(user, self.challenge) if known else None
        key = name_key(name)
        if current and current in self.called[key]:
            self._remember(current, key)
            return current, staying(current, named=True)
        if not key:
            return current, staying(current, named=False)
        if known and self._has_left(user, key):
            return current, f"No longer in “{name}”, and not put back"
        team = self._existing(name, key) or new_team(self.challenge, name)
        placement = joining(team)
        brought = by_track(add_member(team, user))
        carried = f". Carried attempts: {in_words(brought)}" if brought else ""
        placement += carried
        log(self.challenge, self.organizer, "added a member", f"to {team}{carried}", user)
        self._remember(team, key)
        if team not in self.called[key]:
            self.called[key].append(team)
        return team, placement

    def _has_left(self, user: User, key: str) -> bool:
        theirs = Membership.objects.filter(same_person(self.challenge, user))
        return theirs.filter(team__in=self.called[key]).exclude(left_at=None).exists()

    def _existing(self, name: str, key: str) -> Team | None:
        known = [team.pk for team in self.called[key]]
        named = self.challenge.teams.filter(pk__in=known).exclude(name_key=None)
        teams = list(named.select_related("captain").order_by("pk"))
        if len(teams) > 1:
            raise Conflict(
                f"“{name}” could mean “{teams[0]}” or “{teams[1]}”, since a team was renamed. "
                "Leave the team empty, and let its captain invite this person."
            )
        if teams and teams[0].captain is None:
            raise Conflict(
                f"Everyone has left “{teams[0]}”, and its entries are its last member's. "
                "Name another team."
            )
        return teams[0] if teams else None

    def _remember(self, team: Team, key: str) -> None:
        if key not in team.roster_keys:
            team.roster_keys.append(key)
            team.save(update_fields=["roster_keys"])
