"""Admit people who signed on paper, from a roster. All rows go in, or none."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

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
from .teams import add_member, name_key, new_team, team_of


@dataclass(frozen=True)
class Enrolled:
    row: Row
    user: User
    team: Team | None
    must_sign_again: bool  # a roster vouches for the licence of its day, not for a later one
    admission: str  # what the row does, in words
    placement: str


def summary(enrolled: list[Enrolled]) -> str:
    outdated = {one.user for one in enrolled if one.must_sign_again}
    admitted = {one.user for one in enrolled} - outdated
    teams = {one.team for one in enrolled if one.team}
    text = f"Admitted: {len(admitted)}. Teams: {len(teams)}."
    if outdated:
        text += f" Must sign the new licence themselves: {len(outdated)}."
    return text


def enrol(
    organizer: User | None,
    challenge: Challenge,
    rows: list[Row],
    mail: bool,
    on_progress: Callable[[str, int, int], None] = lambda *_: None,
) -> list[Enrolled]:
    """One result for each row. For a preview, call it in a transaction that is rolled back."""
    enrolled = []
    problems = []
    with locked(challenge):
        teams = _Teams(challenge, organizer)
        licence = current_licence(challenge)
        signatures = Signature.objects.filter(licence__challenge=challenge)
        for done, row in enumerate(rows, 1):
            try:
                with transaction.atomic():
                    user = account_for(row.email, clean_name(row.name, "name"), challenge.slug)
                    if not is_verified(user):  # a sign-up that was begun, and never confirmed
                        remember(user, user.email, only_in=challenge.slug)
                    # Most rows name a stranger, about whom there is nothing more to look up.
                    known = signatures.filter(same_person(challenge, user)).exists()
                    state = _admissible(user, challenge) if known else "unsigned"
                    if state in ("unsigned", "pending"):
                        _admit(organizer, licence, user, row, mail)
                    team, placement = teams.assign(user, row.team, known)
            except Denied as denied:
                problems.append(Problem("bad_row", f"{row.location}: {str(denied).rstrip('.')}"))
            else:
                admission = _ADMISSIONS[state]
                enrolled.append(
                    Enrolled(row, user, team, state == "outdated", admission, placement)
                )
            on_progress("admitting", done, len(rows))
        refuse_if_any(problems)
    return enrolled


_ADMISSIONS = {
    "unsigned": "Admit",
    "pending": "Admit, in place of the signature that waits",
    "admitted": "Already admitted",
    "outdated": "Must sign the new licence themselves",
}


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
    signature = Signature(
        name=clean_line(row.name, "name"),
        affiliation=clean_line(row.affiliation, "affiliation", required=False),
        method=Signature.Method.PAPER,
        status=Signature.Status.APPROVED,
        decided_at=timezone.now(),
    )
    record_signature(signature, user, licence)
    log(challenge, organizer, "enrolled someone", f"version {licence.number}, on paper", user)
    if mail:
        later = " You get another mail when the challenge opens." if challenge.draft else ""
        text = f"An organizer has admitted you.{later}{how_to_sign_in(user)}"
        notify(challenge, [user], "You are enrolled", text)


class _Teams:
    """A challenge's teams, by their names and by those that earlier rosters used for them."""

    def __init__(self, challenge: Challenge, organizer: User | None) -> None:
        self.challenge = challenge
        self.organizer = organizer
        self.called: dict[str, list[Team]] = defaultdict(list)
        for team in challenge.teams.all():
            for key in {name_key(team.name), *team.roster_keys}:
                self.called[key].append(team)

    def assign(self, user: User, name: str, known: bool) -> tuple[Team | None, str]:
        """The person's team after this row, and what the row does."""
        name = clean_line(name, "team's name", required=False)
        current = team_of(user, self.challenge) if known else None
        key = name_key(name)
        if current and current in self.called[key]:
            self._remember(current, key)
            return current, f"Already in “{current}”"
        if not key:
            return current, f"Stays in “{current}”" if current else "No team"
        if known and self._has_left(user, key):
            return current, f"No longer in “{name}”, and not put back"
        if self.called[key] and (team := self._existing(name, key)):
            placement = f"Add to “{team}”, led by {team.captain and team.captain.email}"
        else:
            team = new_team(self.challenge, name)
            placement = f"Found “{name}” as its captain"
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
