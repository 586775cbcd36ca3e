"""What an anonymous visitor gets at an address, and where it lies in a static site."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.http import Http404, HttpRequest, QueryDict
from django.urls import resolve, reverse
from django.utils import timezone
from django.utils.http import urlencode

from ..challenges.access import board_phase
from ..challenges.models import Challenge
from ..challenges.visibility import visibility_of
from ..glance.reading import described
from ..leaderboards.reading import find_subject
from ..runtime import storage
from ..runtime.errors import Denied, Missing, Unavailable

# By the names of their URLs. A page that is not named here is not exported.
_PAGES = ("challenge", "website_page", "licence", "baselines", "baseline", "questions", "question")
_SCRIPTS = ("site.js",)  # it shows local times; the others talk to the server


class PublicFile(NamedTuple):
    name: str  # in the static site
    address: str  # on this site
    read: Callable[[], bytes | None]  # None if the visitor is turned away


class PublicFiles:
    def __init__(self, challenge: Challenge) -> None:
        self.challenge = challenge
        self.front = challenge.get_absolute_url()

    def at(self, path: str, query: str) -> PublicFile | None:
        """Addresses that show the same thing give the same name."""
        if path.startswith(settings.STATIC_URL):
            return _static(path)
        try:
            return self._of_challenge(self.front if path == "/" else path, QueryDict(query))
        except (Http404, Missing):
            return None

    def _of_challenge(self, path: str, query: QueryDict) -> PublicFile | None:
        if not path.startswith(self.front):
            return None
        match = resolve(path)
        place = path.removeprefix(self.front)
        if match.url_name in _PAGES:
            return _page(f"{place}index.html", path)
        if match.url_name in ("overview", "leaderboard"):
            chosen = self._board(match.kwargs.get("track"), query)
            return _page(f"{place}{'.'.join(chosen.values())}.html", path, urlencode(chosen))
        if match.url_name in ("data", "data_glance", "data_glance_of"):
            return self._counts(match.kwargs.get("track"))
        if match.url_name == "website_calendar":
            return _page(place, path)
        if match.url_name == "website_picture" and (stored := self._pictures.get(place)):
            return PublicFile(place, path, partial(_read_stored, stored))
        return None

    def _board(self, track: str | None, query: QueryDict) -> dict[str, str]:
        """Its phase, and its part unless that is the one shown first."""
        named = query.get("phase", "")
        phases = (
            find_subject(self.challenge, track, named) if track else self.challenge.phases.all()
        )
        phase = board_phase(list(phases), named)
        board = query.get("board", "")
        if track and board in visibility_of(phase, organizer=False).boards[1:]:
            return {"phase": phase.slug, "board": board}
        return {"phase": phase.slug}

    def _counts(self, track: str | None) -> PublicFile | None:
        """They stand for the page of downloads too."""
        track = track or self.challenge.tracks.all()[0].slug
        if described(self.challenge, self.challenge.labels_id or 0, track) is None:
            return None
        path = reverse("data_glance_of", args=[self.challenge.slug, track])
        return _page(f"{path.removeprefix(self.front)}index.html", path)

    @cached_property
    def _pictures(self) -> dict[str, str]:
        return {f"pictures/{one.name}": one.stored for one in self.challenge.pictures.all()}


def _static(path: str) -> PublicFile | None:
    name = path.removeprefix(settings.STATIC_URL)
    if ".." in name or name.startswith("/") or (name.endswith(".js") and name not in _SCRIPTS):
        return None
    found = Path(finders.find(name) or "")
    return PublicFile(f"static/{name}", path, found.read_bytes) if found.is_file() else None


def _page(name: str, path: str, query: str = "") -> PublicFile:
    return PublicFile(name, f"{path}?{query}", partial(_visit, path, query))


def _visit(path: str, query: str) -> bytes | None:
    request = HttpRequest()
    request.method = "HEAD"  # it has the same content, and passes the cache of replies by
    request.path = request.path_info = path
    request.META["QUERY_STRING"] = query
    request.user = AnonymousUser()
    request.resolver_match = match = resolve(path)
    vars(request).update(GET=QueryDict(query), archived_at=timezone.now())
    try:
        response = match.func(request, **match.kwargs)
    except Unavailable:
        raise
    except (Http404, Denied):
        return None
    return response.content if response.status_code == 200 else None


def _read_stored(name: str) -> bytes:
    try:
        return storage.read(name)
    except OSError as error:
        raise Unavailable("The pictures cannot be read just now. Try again.") from error
