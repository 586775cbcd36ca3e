"""A challenge's own pages, its pictures and its calendar file."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from ..challenges.access import find_challenge
from ..web.challenge_pages import challenge_page
from ..web.downloads import attachment, send_stored
from ..website.contents import Contents, opening_of
from ..website.dates import calendar_file
from ..website.pictures import CONTENT_TYPES

# Opened on its own, an SVG file is a document. It may run no script and load nothing.
_PICTURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


@require_safe
def page(request: HttpRequest, slug: str, page: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    found = get_object_or_404(challenge.pages, slug=page)
    contents = Contents(challenge)
    return challenge_page(
        request,
        challenge,
        "challenges/page.html",
        contents=contents,
        own_page=found,
        text=contents.under_title(found.title, found.text, found.path),
        own_summary=opening_of(found.text),
    )


@require_safe
def picture(request: HttpRequest, slug: str, name: str) -> HttpResponseBase:
    challenge = find_challenge(request.user, slug)
    found = next((one for one in challenge.pictures.all() if one.name == name), None)
    if found is None:
        raise Http404
    response = send_stored(request, found.stored, name, found.size, found.sha256)
    response["Content-Type"] = CONTENT_TYPES[found.ending]
    response["Content-Disposition"] = "inline"
    response["Content-Security-Policy"] = _PICTURE_POLICY
    response["Cache-Control"] = "private, no-store" if challenge.draft else "private, max-age=86400"
    return response


@require_safe
def calendar(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    return attachment(calendar_file(challenge), f"{slug}.ics", "text/calendar; charset=utf-8")
