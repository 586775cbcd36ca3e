"""Fit allauth to this site."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.urls import reverse

from ..accounts.models import User
from ..runtime.errors import TooFast
from ..runtime.mail import queue_mail
from .sign_in_limits import forget_guesses, limit_guesses


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = SimpleNamespace(name="Affectboard", domain=settings.SITE_URL)
        message = self.render_mail(
            template_prefix, email, {**context, "email": email, "current_site": site}
        )
        queue_mail([email], message.subject, message.body)

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        """allauth would count the attempt as a failure until it succeeds."""

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        verify = partial(super().authenticate, request, **credentials)
        try:
            return limit_guesses(request, credentials.get("email", ""), verify)
        except TooFast as refusal:
            raise ValidationError(str(refusal), "too_many_login_attempts") from None

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        forget_guesses(user.email)

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        """The link in the verification mail leads to the challenge that the person came for."""
        came_for = getattr(request.user, "came_for", "")
        verifying = (
            request.resolver_match and request.resolver_match.url_name == "account_confirm_email"
        )
        return reverse("challenge", args=[came_for]) if came_for and verifying else reverse("home")

    get_signup_redirect_url = get_login_redirect_url
