"""One mailbox is one person, whatever accounts they open, move to other addresses or delete."""

from typing import Any

from allauth.account.models import EmailAddress
from django.db.models import Q, QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver

from ..accounts.models import User
from ..challenges.models import Challenge
from .mailboxes import mailbox_digest, spelling_digests
from .models import Mailbox, Signature


@receiver(post_save, sender=EmailAddress)
def _remember_confirmed(instance: EmailAddress, **_: Any) -> None:
    """Only a confirmed address counts, or anyone could tie themselves to a stranger."""
    if instance.verified:
        remember(instance.user, instance.email, only_in=instance.user.vouched_for)


def remember(user: User, address: str, only_in: str) -> None:
    """`only_in` names the challenge on whose organizer's word the address rests, if it does."""
    digest = mailbox_digest(address)
    spellings = spelling_digests(address, Challenge.objects.values_list("secret", flat=True))
    proved = Mailbox.objects.filter(only_in="")
    holders = proved.filter(digest__in={digest, *spellings}).values("user")
    known = list(proved.filter(user__in=holders).values_list("user", "digest"))
    # The other accounts gain this mailbox, and this account gains those that they have had.
    pairs = {(user.pk, digest)}
    for holder, theirs in known:
        pairs |= {(user.pk, theirs), (holder, digest)}
    Mailbox.objects.bulk_create(
        [Mailbox(user_id=pk, digest=one, only_in=only_in) for pk, one in pairs],
        ignore_conflicts=True,
    )


def mailboxes_in(challenge: Challenge) -> QuerySet[Mailbox]:
    return Mailbox.objects.filter(only_in__in=["", challenge.slug])


def _sharing(user: User, mailboxes: QuerySet[Mailbox]) -> Q:
    own = mailboxes.filter(user=user).values("digest")
    others = mailboxes.filter(digest__in=own).values_list("user", flat=True)
    return Q(user__in={user.pk, *others})


def same_person(challenge: Challenge, user: User) -> Q:
    """For signatures and memberships: those of any account that has shared a mailbox with this."""
    return _sharing(user, mailboxes_in(challenge))


def forget_mailboxes(user: User) -> None:
    """For a deleted account. Its digests stay if the person has signed a licence."""
    if not Signature.objects.filter(_sharing(user, Mailbox.objects.all())).exists():
        user.mailboxes.all().delete()
