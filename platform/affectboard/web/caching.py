"""Keep finished leaderboard replies in each web process.

A reply is kept for the one session or token that got it, and is used only while that still exists
and the challenge's revision is unchanged, until the next of its dates. Whatever changes a board, or
who may see it, raises that revision in the same transaction. So the cache never tells anyone more
than they were just told.
"""

import math
import threading
from collections.abc import Callable
from functools import wraps
from itertools import chain
from typing import Any, NamedTuple

from cachetools import TTLCache
from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from ..accounts.tokens import bearer_digest
from ..challenges.models import Phase

View = Callable[..., Any]
_LARGEST = 4_000_000
# Plain SQL, since building querysets would take longer than all the rest of a cached reply.
_STATE = "SELECT revision, secret{} FROM challenges_challenge WHERE slug = %s"
_WITH_SESSION = _STATE.format(", EXISTS(SELECT 1 FROM django_session WHERE session_key = %s)")
_WITH_TOKEN = _STATE.format(", EXISTS(SELECT 1 FROM accounts_apitoken WHERE digest = %s)")


class _Reply(NamedTuple):
    state: object
    until: float  # when the clock will next move the challenge on
    status: int
    content_type: str
    content: bytes


# The minute bounds how long a page shows what no revision counts, such as its reader's old name.
_replies: TTLCache[tuple[object, ...], _Reply] = TTLCache(
    maxsize=4 * _LARGEST, ttl=60, getsizeof=lambda reply: len(reply.content) + 1000
)
_lock = threading.Lock()


def _state(slug: str, session: str, authorization: str) -> object:
    query = _STATE.format("")
    parameters = [slug]
    if authorization:
        query = _WITH_TOKEN
        parameters = [bearer_digest(authorization), slug]
    elif session.isalnum():
        query = _WITH_SESSION
        parameters = [session, slug]
    connection.health_check_done = True  # this query is one
    try:
        with connection.cursor() as cursor:
            cursor.execute(query, parameters)
            return cursor.fetchone()
    except (OperationalError, InterfaceError):
        connection.close()
        return None


def _next_date(slug: str) -> float:
    phases = Phase.objects.filter(challenge__slug=slug)
    dates = chain(*phases.values_list(*Phase.DATES, "challenge__paper_deadline"))
    now = timezone.now()
    return min((date.timestamp() for date in dates if date and date >= now), default=math.inf)


def cached(view: View) -> View:
    @wraps(view)
    def answer(request: HttpRequest, **path: str) -> Any:
        session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
        authorization = request.META.get("HTTP_AUTHORIZATION", "")
        plain = (
            request.method == "GET"
            and not request.COOKIES.get(CookieStorage.cookie_name)
            and not (session and authorization)
        )
        if not plain or (state := _state(path["slug"], session, authorization)) is None:
            return view(request, **path)
        key = (request.path, request.META.get("QUERY_STRING"), session, authorization)
        with _lock:
            reply = _replies.get(key)
        if reply is None or reply.state != state or reply.until <= timezone.now().timestamp():
            until = _next_date(path["slug"])
            response = view(request, **path)
            if response.status_code not in (200, 204):
                return response
            reply = _Reply(
                state, until, response.status_code, response["Content-Type"], response.content
            )
            if len(reply.content) < _LARGEST:
                with _lock:
                    _replies[key] = reply
        headers = {"Content-Type": reply.content_type, "Cache-Control": "private, no-cache"}
        return HttpResponse(reply.content, status=reply.status, headers=headers)

    return answer
