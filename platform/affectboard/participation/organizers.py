"""Co-organizers, and help for people whose verification mail does not arrive."""

from allauth.account.models import EmailAddress
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from ..accounts.addresses import account_for, how_to_sign_in, mark_verified
from ..accounts.models import User
from ..challenges.access import is_organizer
from ..challenges.changes import address_hint, boards_changed, locked, log, notify, notify_addresses
from ..challenges.models import Challenge
from ..runtime.errors import Conflict, Invalid
from ..runtime.mail import absolute_url, queue_mail
from ..runtime.rates import Rate
from ..runtime.text import clean_email
from .licences import waiting
from .models import OrganizerInvitation
from .teams import team_of, team_page

MAILINGS = Rate("mailings", 60, "hour")


def _make_organizer(challenge: Challenge, user: User) -> None:
    challenge.organizers.add(user)
    challenge.organizer_invitations.filter(email=user.email).delete()
    boards_changed.send(None, challenge=challenge)


def add_organizer(actor: User | None, challenge: Challenge, email: str) -> User:
    """At once, as the site's operator may. An organizer can only invite."""
    with locked(challenge):
        user = account_for(email)
        if not is_organizer(user, challenge):
            _make_organizer(challenge, user)
            log(challenge, actor, "added an organizer", subject=user)
            if count := waiting(challenge).count():
                text = f"You are an organizer. Signatures that wait for approval: {count}."
                text += how_to_sign_in(user)
                status = reverse("console", args=[challenge.slug])
                notify(challenge, [user], "You are now an organizer", text, status)
    return user


def invite_organizer(actor: User, challenge: Challenge, email: str) -> OrganizerInvitation:
    """Inviting someone again sends the mail again."""
    email = clean_email(email)
    MAILINGS.spend(actor.pk)
    with locked(challenge):
        if challenge.organizers.filter(email=email).exists():
            raise Conflict(f"{email} is already an organizer.")
        if User.objects.filter(email=email).exclude(vouched_for="").exists():
            raise Conflict(
                f"{email} has not proved this address by mail. A password reset does that."
            )
        invitation, _ = challenge.organizer_invitations.update_or_create(
            email=email, defaults={"invited_by": actor}
        )
        log(challenge, actor, "invited an organizer", address_hint(email))
        link = absolute_url(reverse("organizer_invitation", args=[challenge.slug]))
        queue_mail(
            [email],
            f"[{challenge.title}] An invitation to organize",
            f"{actor.name} invites you to be an organizer. Sign in or sign up with this address, "
            f"and accept or decline here:\n\n{link}\n",
        )
    return invitation


def invitations_to_organize(user: User) -> QuerySet[OrganizerInvitation]:
    """An organizer's word is too little proof of an address for this."""
    found = OrganizerInvitation.objects.filter(email=user.email).select_related("challenge")
    return found.none() if user.vouched_for else found


def answer_invitation(user: User, challenge: Challenge, accept: bool) -> None:
    with locked(challenge):
        invitation = get_object_or_404(invitations_to_organize(user), challenge=challenge)
        answer = "accepted" if accept else "declined"
        log(challenge, user, f"{answer} an invitation to organize", address_hint(user.email))
        invitation.delete()
        text = f"{user.name} ({user.email}) has {answer} the invitation to organize."
        people = reverse("console_people", args=[challenge.slug])
        notify(challenge, challenge.organizers.all(), f"An invitation was {answer}", text, people)
        if not accept:
            return
        _make_organizer(challenge, user)
        if team := team_of(user, challenge):
            text = f"{user.name} is now an organizer, so “{team}” is not ranked."
            notify(challenge, team.members(), f"{team} is not ranked", text, team_page(challenge))


def withdraw_invitation(actor: User, challenge: Challenge, pk: int) -> None:
    with locked(challenge):
        invitation = challenge.organizer_invitations.filter(pk=pk).first()
        if invitation is None:
            raise Conflict("That invitation has been answered or withdrawn by now.")
        log(challenge, actor, "withdrew an invitation to organize", address_hint(invitation.email))
        invitation.delete()
        text = f"{actor.name} has withdrawn the invitation to organize."
        notify_addresses(challenge, [invitation.email], "An invitation was withdrawn", text)


def remove_organizer(actor: User, challenge: Challenge, user: User) -> None:
    with locked(challenge):
        if not challenge.organizers.exclude(pk=user.pk).exists():
            raise Conflict(f"“{challenge.title}” would have no organizer left. Add another first.")
        challenge.organizers.remove(user)
        # Or they could come back through an address of their own that they had invited.
        challenge.organizer_invitations.filter(invited_by=user).delete()
        log(challenge, actor, "removed an organizer", subject=user)
        if user != actor:
            text = f"{actor.name} has removed you from the organizers."
            notify(challenge, [user], "You are no longer an organizer", text)
        boards_changed.send(None, challenge=challenge)


def unverified(challenge: Challenge, anyone: bool = False) -> QuerySet[User]:
    """Sign-ups from this challenge's pages that are not confirmed.

    With `anyone`, also those from no challenge's pages.
    """
    confirmed = EmailAddress.objects.filter(verified=True).values("user")
    came_here = Q(came_for=challenge.slug) | (Q(came_for="") if anyone else Q())
    # Whoever vouches for an account could be the one who knows its password, so it must not
    # have any powers yet.
    powerless = User.objects.filter(
        came_here, is_active=True, is_staff=False, organized=None, signatures=None
    )
    return powerless.exclude(pk__in=confirmed).order_by("-pk")


def help_verify(
    request: HttpRequest, organizer: User, challenge: Challenge, email: str, override: bool
) -> None:
    """Resend the mail, or vouch for the address.

    An account that is vouched for works in this challenge only.
    """
    MAILINGS.spend(organizer.pk)
    with locked(challenge):
        user = unverified(challenge, anyone=True).filter(email=clean_email(email)).first()
        if user is None:
            raise Invalid("No sign-up for this challenge waits under that address.")
        if override:
            user.vouched_for = challenge.slug
            user.save(update_fields=["vouched_for"])
            mark_verified(user)
        else:
            EmailAddress.objects.get_or_create(user=user, email=user.email)[0].send_confirmation(
                request
            )
        log(
            challenge,
            organizer,
            "vouched for an address" if override else "resent a verification mail",
            subject=user,
        )
