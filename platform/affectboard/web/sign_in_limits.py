"""Limits on signing up and in, with room for a lecture hall behind one network address."""

import hashlib
from collections.abc import Callable
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any

from allauth.account.adapter import get_adapter
from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from ..accounts.models import User
from ..runtime.errors import TooFast
from ..runtime.rates import Rate
from .middleware import refusal

SIGN_INS = Rate("sign-ins", 300, "ten minutes")
SIGN_UPS = Rate("sign-ups", 200, "ten minutes")
WRONG_FROM_NETWORK = Rate("wrong passwords from one network", 30, "minute")
WRONG_FOR_ACCOUNT = Rate("wrong passwords for one account", 5, "five minutes")
_PAGES = {
    "account_login": SIGN_INS,
    "account_signup": SIGN_UPS,
    "account_reset_password": Rate("requests for a new password", 200, "ten minutes"),
    "account_reset_password_from_key": Rate("new passwords", 200, "ten minutes"),
}


class SignInLimitMiddleware(MiddlewareMixin):
    """Applies the limits per network address to allauth's pages."""

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponseBase | None:
        name = request.resolver_match and request.resolver_match.url_name
        if request.method == "POST" and name in _PAGES:
            try:
                _PAGES[name].spend(client_address(request))
            except TooFast as error:
                return refusal(request, error)
        return None


def limit_guesses(
    request: HttpRequest, email: str, verify: Callable[[], User | None]
) -> User | None:
    """Check a password with `verify`, and count it only if it is wrong."""
    limits = {WRONG_FOR_ACCOUNT: _account(email), WRONG_FROM_NETWORK: client_address(request)}
    for rate, who in limits.items():
        rate.require_left(who)
    user = verify()
    # Guesses sent at once all pass the first test. Past the limit, right and wrong look alike.
    for rate, who in limits.items():
        if user is None:
            rate.spend(who)
        else:
            rate.require_left(who)
    return user


def forget_guesses(email: str) -> None:
    WRONG_FOR_ACCOUNT.forget(_account(email))


def _account(email: str) -> str:
    return hashlib.sha256(email.lower().encode(errors="replace")).hexdigest()


def client_address(request: HttpRequest) -> str:
    """An IPv6 host may use any address of its network, so that network counts as one."""
    address = ip_address(get_adapter().get_client_ip(request))
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
