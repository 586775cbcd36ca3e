"""Find a roster's plain rows: those that no rule can refuse, and that touch no other row.

They are of people who are new to the challenge, in no team or a new one, and of people who are
where the roster puts them already. Any doubt leaves a row to the rules in `roster`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from allauth.account.models import EmailAddress
from django.db.models import QuerySet

from ..accounts.models import User
from ..challenges.models import Challenge
from ..runtime.appearance import clean_name, look_key, visible
from ..runtime.errors import Denied
from ..runtime.text import clean_email, clean_line
from .identity import mailboxes_in
from .licences import admitted
from .mailboxes import mailbox_digest, spelling_digests
from .models import Mailbox, Membership, Signature, Team
from .roster_file import Row
from .teams import clean_team_name, name_key

_AT_ONCE = 5_000


@dataclass
class Person:
    """A row's cleaned values."""

    position: int
    row: Row
    email: str
    name: str
    affiliation: str
    team_name: str
    team_key: str
    user: User | None = None  # their account, if they have one
    team: Team | None = None  # the one that they are in


def plain_rows(
    challenge: Challenge, rows: list[Row], teams: list[Team]
) -> tuple[list[Person], list[Person]]:
    """The newcomers, and those for whom nothing changes. `teams` are all of the challenge's."""
    try:
        people = [_cleaned(position, row) for position, row in enumerate(rows)]
    except Denied:
        return [], []
    alone = _without_ties(challenge, people)
    accounts = [one.user.pk for one in alone if one.user]
    signed = _users(Signature.objects.filter(licence__challenge=challenge), accounts)
    new = [one for one in alone if not one.user or one.user.pk not in signed]
    free = _free_team_keys(challenge, people, new, teams)
    newcomers = [one for one in new if not one.team_key or one.team_key in free]
    return newcomers, _settled(challenge, alone, _users(admitted(challenge), signed), teams)


def _cleaned(position: int, row: Row) -> Person:
    team = clean_line(row.team, "team's name", required=False)
    affiliation = clean_line(row.affiliation, "affiliation", required=False)
    name = clean_name(row.name, "name")
    return Person(position, row, clean_email(row.email), name, affiliation, team, name_key(team))


def _where(rows: QuerySet[Any, Any], column: str, values: Iterable[object]) -> Iterator[Any]:
    listed = list(values)
    for first in range(0, len(listed), _AT_ONCE):
        yield from rows.filter(**{f"{column}__in": listed[first : first + _AT_ONCE]})


def _users(rows: QuerySet[Any], among: Iterable[int]) -> set[int]:
    return set(_where(rows.order_by().values_list("user", flat=True), "user", among))


def _without_ties(challenge: Challenge, people: list[Person]) -> list[Person]:
    """Those whose mailbox is in no other row or account, and whose own account is confirmed."""
    emails = [one.email for one in people]
    accounts = {user.email: user for user in _where(User.objects.all(), "email", emails)}
    addresses = EmailAddress.objects.values_list("email", "user", "verified")
    claims = set(_where(addresses, "email", emails))
    claimed = {email for email, _, _ in claims}
    sharing = _sharing_a_mailbox(challenge, [user.pk for user in accounts.values()])
    taken = _known_mailboxes([email for email in emails if email not in accounts])
    uses = Counter(map(mailbox_digest, emails))

    def untied(email: str) -> bool:
        if (user := accounts.get(email)) is None:
            return email not in claimed and email not in taken
        confirmed = (email, user.pk, True) in claims and user.vouched_for in ("", challenge.slug)
        return confirmed and user.pk not in sharing

    for one in people:
        one.user = accounts.get(one.email)
    return [one for one in people if uses[mailbox_digest(one.email)] == 1 and untied(one.email)]


def _sharing_a_mailbox(challenge: Challenge, accounts: list[int]) -> set[int]:
    pairs = mailboxes_in(challenge).values_list("digest", "user")
    holders = defaultdict(set)
    for digest, user in _where(
        pairs, "digest", {one for one, _ in _where(pairs, "user", accounts)}
    ):
        holders[digest].add(user)
    return {user for users in holders.values() if len(users) > 1 for user in users}


def _known_mailboxes(emails: list[str]) -> set[str]:
    secrets = list(Challenge.objects.values_list("secret", flat=True))
    email_of = {
        digest: email
        for email in emails
        for digest in (mailbox_digest(email), *spelling_digests(email, secrets))
    }
    found = _where(Mailbox.objects.values_list("digest", flat=True), "digest", email_of)
    return {email_of[digest] for digest in found}


def _free_team_keys(
    challenge: Challenge, people: list[Person], new: list[Person], teams: list[Team]
) -> set[str]:
    """Of teams that have only newcomers, not too many, and a name that resembles no other."""
    sizes = Counter(one.team_key for one in people)
    of_new = Counter(one.team_key for one in new)
    whole = {key for key in of_new if key and of_new[key] == sizes[key] <= challenge.team_size}
    if not whole:
        return set()
    marks: dict[str, set[str]] = defaultdict(set)
    for one in people:
        name = one.team_name
        marks[one.team_key] |= {one.team_key, name_key(visible(name)), look_key(name)}
        if not _can_name_a_team(name):
            whole.discard(one.team_key)
    uses = Counter(mark for own in marks.values() for mark in own)
    for team in teams:
        uses.update([name_key(team.name), team.name_key or "", team.look_key, *team.roster_keys])
    return {key for key in whole if all(uses[mark] == 1 for mark in marks[key])}


def _can_name_a_team(name: str) -> bool:
    try:
        return clean_team_name(name) == name
    except Denied:
        return False


def _settled(
    challenge: Challenge, people: list[Person], admitted_users: set[int], teams: list[Team]
) -> list[Person]:
    current = Membership.objects.filter(challenge=challenge, left_at=None)
    by_id = {team.pk: team for team in teams}
    team_of = dict(_where(current.values_list("user", "team"), "user", admitted_users))
    settled = []
    for one in people:
        if one.user and one.user.pk in admitted_users:
            one.team = by_id.get(team_of.get(one.user.pk, 0))
            if not one.team_key or (one.team and one.team_key in one.team.roster_keys):
                settled.append(one)
    return settled
