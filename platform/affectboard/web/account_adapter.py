"""Fit allauth to this site."""

from functools import partial
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.account.utils import get_next_redirect_url
from allauth.core import context
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.urls import reverse

from ..accounts.addresses import needs_password, set_password_link
from ..accounts.models import User
from ..participation.arrival import destination
from ..runtime.errors import TooFast
from ..runtime.mail import queue_mail
from .sign_in_limits import forget_guesses, limit_guesses

_MAILED_LINKS = ("account_confirm_email", "account_reset_password_from_key")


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

    def send_account_already_exists_mail(self, email: str) -> None:
        """Someone who signs up again, with no account that they can use, is promised a link too.

        It sets a password, since that of the first sign-up may be a stranger's.
        """
        user = User.objects.filter(email=email.lower()).first()
        if user is None or not needs_password(user):
            super().send_account_already_exists_mail(email)
            return
        link = set_password_link(user)
        if next_page := get_next_redirect_url(context.request):
            link += f"?{urlencode({'next': next_page})}"
        queue_mail(
            [email],
            f"{settings.ACCOUNT_EMAIL_SUBJECT_PREFIX}Finish signing up",
            "An account was begun with this address before. To finish it, choose your password "
            f"here within three days:\n\n{link}\n\nIf you did not sign up, ignore this mail.\n",
        )

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        """A mailed link leads on to what the person came for."""
        view = request.resolver_match and request.resolver_match.url_name
        if view in _MAILED_LINKS and isinstance(request.user, User):
            return destination(request.user)
        return reverse("home")

    get_signup_redirect_url = get_login_redirect_url

    def get_email_verification_redirect_url(self, email_address: EmailAddress) -> str:
        """In another browser than that of the sign-up, the person has to sign in first."""
        if not context.request.user.is_authenticated:
            return redirect_to_login(destination(email_address.user)).url
        return self.get_login_redirect_url(context.request)
