"""Who is asking, by bearer token. A session counts only where a page's script calls the API."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Model
from django.http import HttpRequest
from ninja.security import HttpBearer
from ninja.utils import check_csrf

from ..accounts.tokens import presented_token
from ..papers.models import Paper
from ..runtime.errors import Denied
from ..submissions.models import Submission
from ..transfers.models import Transfer

# The routes that name a row by its id alone, with the way from that row to its challenge's slug.
_OF_A_CHALLENGE: dict[str, tuple[type[Model], str]] = {
    "submissions/": (Submission, "phase__challenge__slug"),
    "papers/": (Paper, "team__challenge__slug"),
    "transfers/": (Transfer, "challenge__slug"),
}


def _reaches(scope: str, request: HttpRequest) -> bool:
    """Whether a token for one challenge covers this route."""
    match = request.resolver_match
    if match is None or match.url_name in ("me", "list_challenges"):
        return True
    if "slug" in match.kwargs:
        return match.kwargs["slug"] == scope
    for part, (model, slug) in _OF_A_CHALLENGE.items():
        if part in match.route:
            others = model._default_manager.exclude(**{slug: scope})
            return not others.filter(pk=match.kwargs["id"]).exists()
    return False


class Token(HttpBearer):
    optional = False

    def __init__(self, or_session: bool = False) -> None:
        super().__init__()
        self._or_session = or_session

    def __call__(self, request: HttpRequest) -> Any:
        token = request.headers.get("Authorization", "")
        if token or not (self._or_session and request.user.is_authenticated):
            return self.authenticate(request, token)
        if check_csrf(request):
            raise Denied("This page is out of date. Reload it, and choose the file again.")
        return request.user

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        request.user = AnonymousUser()
        if not token:
            return request.user if self.optional else None
        if (found := presented_token(token)) is None:
            return None
        if not found.scope or _reaches(found.scope, request):
            request.user = found.user
        elif not self.optional:
            raise Denied(
                f"This token is for the challenge {found.scope} only. "
                "Your account page makes others."
            )
        return request.user


class OptionalToken(Token):
    optional = True


ANYONE = OptionalToken()
