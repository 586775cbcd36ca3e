"""Who is asking, by bearer token. Sessions play no part in the API."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.security import HttpBearer

from ..accounts.tokens import token_holder
from ..challenges.access import Viewer


def viewer_of(request: HttpRequest) -> Viewer | None:
    """None for a token that is not valid."""
    if not hasattr(request, "viewer"):
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        holder = token_holder(token.strip()) if scheme.lower() == "bearer" else None
        request.viewer = holder if scheme else AnonymousUser()  # type: ignore[attr-defined]
    return request.viewer  # type: ignore[attr-defined]


class Token(HttpBearer):
    optional = False

    def __call__(self, request: HttpRequest) -> Any:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        viewer = viewer_of(request)
        if viewer is None or not (viewer.is_authenticated or self.optional):
            return None
        request.user = viewer
        return viewer


class OptionalToken(Token):
    optional = True


ANYONE = OptionalToken()
