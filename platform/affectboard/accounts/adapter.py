"""Fit allauth to this site."""

from types import SimpleNamespace
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from ..core.mail import queue_mail


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = SimpleNamespace(name="Affectboard", domain=settings.SITE_URL)
        message = self.render_mail(
            template_prefix, email, {**context, "email": email, "current_site": site}
        )
        queue_mail([email], message.subject, message.body)

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        """The link in the verification mail leads back to the challenge that the person came for."""
        came_for = getattr(request.user, "came_for", "")
        verifying = (
            request.resolver_match and request.resolver_match.url_name == "account_confirm_email"
        )
        return reverse("challenge", args=[came_for]) if came_for and verifying else reverse("home")

    get_signup_redirect_url = get_login_redirect_url
