"""Growing a team: invitations to a person, and offers to merge with another team.

The other side must accept.
"""

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from ..accounts.models import User
from ..challenges.changes import address_hint, boards_changed, locked, log, notify, notify_addresses
from ..challenges.models import Challenge
from ..runtime.errors import Conflict, Invalid
from ..runtime.rates import Rate
from ..runtime.text import clean_email
from .carrying import Carried, by_track, in_words
from .ledger import Ledger, carried_by
from .licences import require_admitted, signers
from .models import Invitation, MergeOffer, Team
from .teams import (
    add_member,
    move_entries,
    remove_member,
    require_captain,
    require_merging_time,
    require_qualified,
    team_named,
    team_of,
    team_page,
)

INVITATIONS = Rate("invitations", 50, "day")


def invitations_to(user: User, challenge: Challenge) -> QuerySet[Invitation]:
    found = Invitation.objects.filter(team__challenge=challenge, email=user.email).select_related(
        "team"
    )
    return found if user.vouched_for in ("", challenge.slug) else found.none()


def invitations_with_cost(
    user: User, challenge: Challenge
) -> list[tuple[Invitation, list[Carried]]]:
    """Each invitation to the person, with the attempts that they would bring to its team."""
    found = list(invitations_to(user, challenge).prefetch_related("team__attempts"))
    if not found:
        return []
    attempts = carried_by(user, challenge)
    if own := team_of(user, challenge):
        attempts += own.attempts.all()
    return [(invitation, by_track(attempts, into=invitation.team)) for invitation in found]


def offers_with_cost(guest: Team) -> list[tuple[MergeOffer, list[Carried]]]:
    """Each offer to take the team in, with what the two would have spent together.

    The host is not shown this, or an offer would be a way to spy on any team.
    """
    offers = guest.offers_received.select_related("host").prefetch_related(
        "host__attempts__phase", "host__attempts__track"
    )
    own = list(guest.attempts.all()) if offers else []
    return [(offer, by_track([*own, *offer.host.attempts.all()])) for offer in offers]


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
        # The log names only those whom the organizers know from a signature.
        invitee = signers(challenge).filter(email=email).first()
        consent = ", with their spent attempts" if accepts_spent else ""
        detail = f"{address_hint(email)} to {team}{consent}"
        log(challenge, captain, "invited someone", detail, invitee)
        text = (
            f"{captain.name} invites you to the team “{team.name}”. Sign in or sign up with "
            "this address, sign the licence, and accept on the team page."
        )
        subject = f"An invitation to the team {team.name}"
        notify_addresses(challenge, [email], subject, text, team_page(challenge))
    return invitation


def accept_invitation(user: User, challenge: Challenge, invitation_id: int) -> Team:
    with locked(challenge):
        invitation = get_object_or_404(invitations_to(user, challenge), pk=invitation_id)
        require_admitted(user, challenge)
        team = invitation.team
        brought = by_track(add_member(team, user))
        if brought and not invitation.accepts_spent:
            raise Conflict(
                f"Attempts that your earlier team spent would count against “{team.name}”: "
                f"{in_words(brought)}. Its captain must invite you again and agree to that."
            )
        carried = f"Carried attempts: {in_words(brought)}."
        log(challenge, user, "joined a team", f"{team}. {carried}")
        others = team.members().exclude(pk=user.pk)
        text = f"The invitation was accepted. {carried}"
        notify(challenge, others, f"{user.name} joined {team.name}", text, team_page(challenge))
    return team


def drop_invitation(user: User, challenge: Challenge, invitation_id: int) -> None:
    """The invitee declines, or the captain withdraws."""
    theirs = Q(pk__in=invitations_to(user, challenge)) | Q(
        team__challenge=challenge, team__captain=user
    )
    get_object_or_404(Invitation.objects.filter(theirs), pk=invitation_id).delete()


def offer_merge(captain: User, challenge: Challenge, team_name: str) -> MergeOffer:
    INVITATIONS.spend(captain.pk)
    with locked(challenge):
        host = require_captain(captain, challenge)
        guest = team_named(challenge, team_name)
        if guest == host or guest.captain is None:
            raise Invalid(f"There is no other team called “{guest}”.")
        require_qualified(host)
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
            team_page(challenge),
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
        brought = ledger.take_on(guest.attempts.order_by("pk"))
        ledger.require_within_caps(brought, "The merge")
        for member in members:
            remove_member(guest, member)
        for member in members:
            add_member(host, member)
        carried = f"Carried attempts: {in_words(by_track(brought))}."
        log(challenge, captain, "merged teams", f"{guest.name} into {host.name}. {carried}")
        notify(
            challenge,
            host.members(),
            "Your teams have merged",
            f"“{guest.name}” is now part of “{host.name}”. {carried}",
        )
        boards_changed.send(None, challenge=challenge)
    return host


def drop_merge(captain: User, challenge: Challenge, offer_id: int) -> None:
    team = require_captain(captain, challenge)
    get_object_or_404(MergeOffer.objects.filter(Q(host=team) | Q(guest=team)), pk=offer_id).delete()
