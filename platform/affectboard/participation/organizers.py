"""Co-organizers, announcements, and help for people whose verification mail does not arrive."""

from allauth.account.models import EmailAddress
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from ..accounts.addresses import account_for, how_to_sign_in, mark_verified
from ..accounts.models import User
from ..challenges.changes import boards_changed, locked, log, notify
from ..challenges.models import Challenge
from ..runtime.errors import Conflict, Invalid
from ..runtime.rates import Rate
from ..runtime.text import clean_email, clean_line
from .licences import signers, waiting

MAILINGS = Rate("mailings", 60, "hour")


def add_organizer(actor: User | None, challenge: Challenge, email: str) -> User:
    with locked(challenge):
        user = account_for(email)
        if not challenge.organizers.filter(pk=user.pk).exists():
            challenge.organizers.add(user)
            log(challenge, actor, "added an organizer", subject=user)
            boards_changed.send(None, challenge=challenge)
            text = f"{actor.name} has made you an organizer." if actor else "You are an organizer."
            if count := waiting(challenge).count():
                text += f" Signatures that wait for approval: {count}."
            if actor:
                MAILINGS.spend(actor.pk)
            if actor or count:
                text += how_to_sign_in(user)
                status = reverse("console", args=[challenge.slug])
                notify(challenge, [user], "You are now an organizer", text, status)
    return user


def remove_organizer(actor: User, challenge: Challenge, user: User) -> None:
    with locked(challenge):
        if not challenge.organizers.exclude(pk=user.pk).exists():
            raise Conflict(f"“{challenge.title}” would have no organizer left. Add another first.")
        challenge.organizers.remove(user)
        log(challenge, actor, "removed an organizer", subject=user)
        boards_changed.send(None, challenge=challenge)


def announce(organizer: User, challenge: Challenge, title: str, text: str, mail: bool) -> None:
    MAILINGS.spend(organizer.pk)
    with locked(challenge):
        announcement = challenge.announcements.create(title=clean_line(title, "title"), text=text)
        log(challenge, organizer, "announced", announcement.title)
        if mail:
            notify(challenge, signers(challenge), announcement.title, text)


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
