"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from allauth.account.signals import password_changed, password_reset
from django.contrib import messages
from django.db.models import Count
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from ..runtime.errors import Conflict
from ..runtime.text import clean_line
from .models import ApiToken, User

MOST_TOKENS = 50


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def bearer_digest(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return _digest(token.strip()) if scheme.lower() == "bearer" else ""


def issue_token(user: User, name: str, scope: str = "") -> str:
    return issue_tokens([user], name, scope)[0]


def issue_tokens(users: list[User], name: str, scope: str = "") -> list[str]:
    """One for each of them."""
    counted = User.objects.filter(pk__in=[user.pk for user in users]).alias(held=Count("tokens"))
    if full := counted.filter(held__gte=MOST_TOKENS).first():
        raise Conflict(
            f"{full.email} has reached the limit of {MOST_TOKENS} tokens. Revoke one first."
        )
    name = clean_line(name, "token's name", 100)
    tokens = [f"afb_{secrets.token_urlsafe(32)}" for _ in users]
    ApiToken.objects.bulk_create(
        ApiToken(user_id=user.pk, name=name, digest=_digest(token), scope=scope)
        for user, token in zip(users, tokens, strict=True)
    )
    return tokens


def presented_token(authorization: str) -> ApiToken | None:
    found = (
        ApiToken.objects.select_related("user")
        .filter(digest=bearer_digest(authorization), user__is_active=True)
        .first()
    )
    if found is None:
        return None
    if found.used_at is None or timezone.now() - found.used_at > timedelta(minutes=10):
        ApiToken.objects.filter(pk=found.pk).update(used_at=timezone.now())
    return found


@receiver([password_changed, password_reset])
def _end_tokens(request: HttpRequest, user: User, **_: Any) -> None:
    """Whoever knew the old password could have made a token with it."""
    # Someone on a roster sets a first password through a reset, and keeps the enrolment token.
    tokens = user.tokens.all() if user.had_password else user.tokens.filter(scope="")
    revoked, _by_model = tokens.delete()
    if revoked:
        messages.info(request, f"API tokens revoked: {revoked}. Make new ones under Account.")
