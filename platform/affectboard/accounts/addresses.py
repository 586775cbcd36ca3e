"""Who owns an e-mail address, when an organizer or the operator names one."""

from collections import defaultdict
from typing import Any

from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress
from allauth.account.signals import password_reset
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.hashers import make_password
from django.dispatch import receiver
from django.urls import reverse

from ..runtime.errors import Conflict
from ..runtime.mail import absolute_url
from ..runtime.text import clean_email, clean_line
from .link_tokens import LinkTokens
from .models import User

_ADVICE = (
    "\n\nSet your password here within three days, or later through “Forgot your password?”:\n"
)


def is_verified(user: User) -> bool:
    return bool(EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists())


def mark_verified(user: User) -> None:
    EmailAddress.objects.filter(email=user.email).exclude(user=user).delete()
    EmailAddress.objects.update_or_create(
        user=user, email=user.email, defaults={"verified": True, "primary": True}
    )


def forget_credentials(user: User) -> None:
    user.set_unusable_password()
    user.save(update_fields=["password"])
    _forget_all_but_password(user)


def _forget_all_but_password(user: User) -> None:
    user.tokens.all().delete()
    Authenticator.objects.filter(user=user).delete()
    SocialAccount.objects.filter(user=user).delete()


def account_for(email: str, name: str = "", challenge_slug: str | None = None) -> User:
    """The account of whoever reads this address's mail, made if need be."""
    email = clean_email(email)
    name = clean_line(name, "name", required=False) or email.partition("@")[0]
    user, new = User.objects.get_or_create(
        email=email, defaults={"name": name, "password": make_password(None)}
    )
    if user.vouched_for and user.vouched_for != challenge_slug:
        raise Conflict(f"{email} has not proved this address by mail. A password reset does that.")
    if new:  # it has no password until a link is used that only this address, or the operator, gets
        mark_verified(user)
    return user


def set_password_link(user: User, tokens: LinkTokens = default_token_generator) -> str:
    keys = {"uidb36": user_pk_to_url_str(user), "key": tokens.make_token(user)}
    return absolute_url(reverse("account_reset_password_from_key", kwargs=keys))


def needs_password(user: User) -> bool:
    """An unconfirmed account's password may be a stranger's: anyone can begin a sign-up."""
    return not is_verified(user) or _cannot_sign_in(user)


def _cannot_sign_in(user: User) -> bool:
    return not (user.has_usable_password() or user.last_login)


def how_to_sign_in(user: User) -> str:
    """A paragraph for a mail to someone whose account we may just have made."""
    return _ADVICE + set_password_link(user) if needs_password(user) else ""


def how_each_signs_in(verified: list[User]) -> dict[User, str]:
    """The same paragraphs, for many people whose addresses are confirmed."""
    addresses = defaultdict(list)
    rows = EmailAddress.objects.filter(user__in=[user.pk for user in verified])
    for user_id, email in rows.values_list("user", "email"):
        addresses[user_id].append(email)
    tokens = LinkTokens(addresses)
    return {
        user: _ADVICE + set_password_link(user, tokens) if _cannot_sign_in(user) else ""
        for user in verified
    }


@receiver(password_reset)
def _address_is_proved(user: User, **_: Any) -> None:
    if user.vouched_for:
        _forget_all_but_password(user)  # the mailbox's owner may not be the one who was vouched for
        user.vouched_for = ""
        user.save(update_fields=["vouched_for"])
    mark_verified(user)
