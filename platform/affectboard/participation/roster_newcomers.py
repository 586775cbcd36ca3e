"""Admit a roster's plain newcomers with a few inserts, since uploads wait meanwhile.

It stores what the rules in `roster` would, row by row. A test holds the two together.
"""

from typing import cast

from allauth.account.models import EmailAddress
from django.contrib.auth.hashers import make_password
from django.utils import timezone

from ..accounts.addresses import how_each_signs_in
from ..accounts.models import User
from ..challenges.changes import notify_each
from ..challenges.models import Challenge, LogEntry
from ..runtime.appearance import look_key
from .mailboxes import mailbox_digest
from .models import Invitation, LicenceVersion, Mailbox, Membership, Signature, Team
from .roster_outcome import WELCOME, Enrolled, joining, staying, welcome
from .roster_sorting import Person


def paper_signature(name: str, affiliation: str, **links: object) -> Signature:
    return Signature(
        name=name,
        affiliation=affiliation,
        method=Signature.Method.PAPER,
        status=Signature.Status.APPROVED,
        decided_at=timezone.now(),
        **links,
    )


def admit_newcomers(
    organizer: User | None, licence: LicenceVersion, people: list[Person], mail: bool
) -> list[Enrolled]:
    """Under the challenge's lock."""
    challenge = licence.challenge
    _make_accounts([one for one in people if one.user is None])
    users = [cast(User, one.user) for one in people]
    Signature.objects.bulk_create(
        paper_signature(one.name, one.affiliation, user_id=user.pk, licence_id=licence.pk)
        for one, user in zip(people, users, strict=True)
    )
    enrolled = _place_in_teams(challenge, people)
    lines = []
    for one in enrolled:
        lines.append((one.user, "enrolled someone", f"version {licence.number}, on paper"))
        if one.team:
            lines.append((one.user, "added a member", f"to {one.team}"))
    by = {"challenge_id": challenge.pk, "actor_id": organizer and organizer.pk}
    LogEntry.objects.bulk_create(
        LogEntry(**by, subject_id=user.pk, action=action, detail=detail)
        for user, action, detail in lines
    )
    if mail:
        advice = how_each_signs_in(users)
        texts = {user.mailbox: welcome(challenge, advice[user]) for user in users}
        notify_each(challenge, WELCOME, texts)
    return enrolled


def _make_accounts(people: list[Person]) -> None:
    users = User.objects.bulk_create(
        User(email=one.email, name=one.name, password=make_password(None)) for one in people
    )
    EmailAddress.objects.bulk_create(
        EmailAddress(user_id=user.pk, email=user.email, verified=True, primary=True)
        for user in users
    )
    Mailbox.objects.bulk_create(
        Mailbox(user_id=user.pk, digest=mailbox_digest(user.email)) for user in users
    )
    for one, user in zip(people, users, strict=True):
        one.user = user


def _place_in_teams(challenge: Challenge, people: list[Person]) -> list[Enrolled]:
    teams: dict[str, Team] = {}
    enrolled = []
    for one in people:
        user, key, name = cast(User, one.user), one.team_key, one.team_name
        if key and key not in teams:
            keys = {"name_key": key, "look_key": look_key(name), "roster_keys": [key]}
            teams[key] = Team(challenge_id=challenge.pk, name=name, **keys)
        team = teams.get(key)
        placement = joining(team) if team else staying(None, named=False)
        enrolled.append(Enrolled(one.row, user, "unsigned", team, placement))
        if team and team.captain is None:
            team.captain = user
    Team.objects.bulk_create(teams.values())
    members = {one.user: one.team for one in enrolled if one.team}
    Membership.objects.bulk_create(
        Membership(challenge_id=challenge.pk, team_id=team.pk, user_id=user.pk)
        for user, team in members.items()
    )
    # Asked for both at once, SQLite tries every address for every team.
    invited = Invitation.objects.filter(email__in=[user.email for user in members])
    found = invited.values_list("pk", "team__challenge")
    Invitation.objects.filter(pk__in=[pk for pk, its in found if its == challenge.pk]).delete()
    return enrolled
