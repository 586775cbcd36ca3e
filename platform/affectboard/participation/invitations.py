"""Growing a team: invitations to a person, and offers to merge with another team.

The other side must accept.
"""

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from ..accounts.models import User
from ..challenges.changes import boards_changed, locked, log, notify
from ..challenges.models import Challenge
from ..runtime.errors import Conflict, Invalid
from ..runtime.mail import absolute_url, queue_mail
from ..runtime.rates import Rate
from ..runtime.text import clean_email, clean_line
from .ledger import Ledger
from .licences import require_admitted
from .models import Invitation, MergeOffer, Team
from .teams import (
    add_member,
    move_entries,
    name_key,
    remove_member,
    require_captain,
    require_merging_time,
    require_qualified,
)

INVITATIONS = Rate("invitations", 50, "day")


def invitations_to(user: User, challenge: Challenge) -> QuerySet[Invitation]:
    found = Invitation.objects.filter(team__challenge=challenge, email=user.email).select_related(
        "team"
    )
    return found if user.vouched_for in ("", challenge.slug) else found.none()


def invite(
    captain: User, challenge: Challenge, email: str, accepts_spent: bool = False
) -> Invitation:
    INVITATIONS.spend(captain.pk)
    with locked(challenge):
        team = require_captain(captain, challenge)
        email = clean_email(email)
        require_qualified(team)
        if team.members().filter(email=email).exists():
            raise Conflict(f"{email} is already in your team.")
        if (
            team.members().count() + team.invitations.exclude(email=email).count()
            >= challenge.team_size
        ):
            raise Conflict(
                f"Members and open invitations have reached the limit of {challenge.team_size}."
            )
        invitation, _ = team.invitations.update_or_create(
            email=email, defaults={"accepts_spent": accepts_spent}
        )
        log(challenge, captain, "invited someone", team.name)
        queue_mail(
            [email],
            f"[{challenge.title}] An invitation to the team {team.name}",
            f"{captain.name} invites you to the team “{team.name}”. "
            "Sign in or sign up with this address, sign "
            "the licence, and accept on the team "
            f"page:\n\n{absolute_url(reverse('team', args=[challenge.slug]))}\n",
        )
    return invitation


def accept_invitation(user: User, challenge: Challenge, invitation_id: int) -> Team:
    with locked(challenge):
        invitation = get_object_or_404(invitations_to(user, challenge), pk=invitation_id)
        require_admitted(user, challenge)
        team = invitation.team
        brought = [
            a
            for a in add_member(team, user)
            if a.phase.cap is not None and not a.phase.published_at
        ]
        if brought and not invitation.accepts_spent:
            raise Conflict(
                f"Attempts that your earlier team spent ({len(brought)}) "
                f"would count against “{team.name}”. "
                "Its captain must invite you again and agree to that."
            )
        log(challenge, user, "joined a team", team.name)
        others = team.members().exclude(pk=user.pk)
        notify(challenge, others, f"{user.name} joined {team.name}", "The invitation was accepted.")
    return team


def drop_invitation(user: User, challenge: Challenge, invitation_id: int) -> None:
    """The invitee declines, or the captain withdraws."""
    theirs = Q(pk__in=invitations_to(user, challenge)) | Q(
        team__challenge=challenge, team__captain=user
    )
    get_object_or_404(Invitation.objects.filter(theirs), pk=invitation_id).delete()


def offer_merge(captain: User, challenge: Challenge, team_name: str) -> MergeOffer:
    team_name = clean_line(team_name, "team's name")
    INVITATIONS.spend(captain.pk)
    with locked(challenge):
        host = require_captain(captain, challenge)
        guest = (
            challenge.teams.filter(name_key=name_key(team_name))
            .exclude(pk=host.pk)
            .exclude(captain=None)
            .first()
        )
        if guest is None or guest.captain is None:
            raise Invalid(f"There is no other team called “{team_name}”.")
        offer, _ = MergeOffer.objects.get_or_create(host=host, guest=guest)
        log(challenge, captain, "offered a merge", f"{guest.name} into {host.name}")
        text = (
            f"The team “{host.name}” offers to take in your team, "
            "with its entries and spent attempts."
        )
        notify(
            challenge,
            [guest.captain],
            "An offer to merge teams",
            text,
            reverse("team", args=[challenge.slug]),
        )
    return offer


def accept_merge(captain: User, challenge: Challenge, offer_id: int) -> Team:
    with locked(challenge):
        guest = require_captain(captain, challenge)
        host = get_object_or_404(guest.offers_received, pk=offer_id).host
        require_qualified(guest)
        require_qualified(host)
        members = list(guest.members())
        if (size := len(members) + host.members().count()) > challenge.team_size:
            raise Conflict(
                f"Together the teams have {size} members, and the limit is {challenge.team_size}."
            )
        require_merging_time(challenge)
        move_entries(host, guest)
        ledger = Ledger(host)
        ledger.require_within_caps(ledger.take_on(guest.attempts.order_by("pk")), "The merge")
        for member in members:
            remove_member(guest, member)
        for member in members:
            add_member(host, member)
        log(challenge, captain, "merged teams", f"{guest.name} into {host.name}")
        notify(
            challenge,
            host.members(),
            "Your teams have merged",
            f"“{guest.name}” is now part of “{host.name}”.",
        )
        boards_changed.send(None, challenge=challenge)
    return host


def drop_merge(captain: User, challenge: Challenge, offer_id: int) -> None:
    team = require_captain(captain, challenge)
    get_object_or_404(MergeOffer.objects.filter(Q(host=team) | Q(guest=team)), pk=offer_id).delete()
