"""Keep finished leaderboard replies in each web process.

A reply is kept for one viewer, and is used only while the challenge's revision is unchanged. Whatever
changes a board or who may see it raises that revision in the same transaction.
"""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from cachetools import TTLCache
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import connection
from django.http import HttpRequest, HttpResponse

from ..challenges.access import Viewer

View = Callable[..., Any]
_LARGEST = 4_000_000


class _Reply(NamedTuple):
    revision: object
    status: int
    content_type: str
    content: bytes


# The few seconds let the clock move a page on to the next phase.
_replies: TTLCache[tuple[object, ...], _Reply] = TTLCache(
    maxsize=4 * _LARGEST, ttl=5, getsizeof=lambda reply: len(reply.content) + 1000
)
_lock = threading.Lock()


def _revision(slug: str) -> object:
    # Plain SQL, since building a queryset would take longer than all the rest of a cached reply.
    with connection.cursor() as cursor:
        cursor.execute("SELECT revision, secret FROM challenges_challenge WHERE slug = %s", [slug])
        return cursor.fetchone()


def cached_for(viewer_of: Callable[[HttpRequest], Viewer | None]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def cached(request: HttpRequest, **path: str) -> Any:
            viewer = viewer_of(request)
            if request.method != "GET" or viewer is None or request.COOKIES.get(CookieStorage.cookie_name):
                return view(request, **path)
            key = (request.path, request.META.get("QUERY_STRING"), viewer.pk, str(viewer))
            revision = _revision(path["slug"])
            with _lock:
                reply = _replies.get(key)
            if reply is None or reply.revision != revision:
                response = view(request, **path)
                if response.status_code not in (200, 204):
                    return response
                reply = _Reply(revision, response.status_code, response["Content-Type"], response.content)
                if len(reply.content) < _LARGEST:
                    with _lock:
                        _replies[key] = reply
            headers = {"Content-Type": reply.content_type, "Cache-Control": "private, no-cache"}
            return HttpResponse(reply.content, status=reply.status, headers=headers)

        return cached

    return decorate
