"""Error pages, and whether a reply says that its form did its work."""

from typing import TypeVar

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string

Reply = TypeVar("Reply", bound=HttpResponseBase)
_HEADINGS = {
    400: "That request was not understood",
    403: "You cannot do that",
    404: "There is no such page",
    413: "That is too large",
    429: "That was too often",
    500: "Something broke on our side",
    503: "Try again in a moment",
}


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def error_page(request: HttpRequest, status: int, message: str, bare: bool = False) -> HttpResponse:
    context = {"heading": _HEADINGS.get(status, "That did not work"), "message": message}
    # The database may be what failed, so nothing about the viewer is looked up.
    if bare or status >= 500:
        return HttpResponse(render_to_string("error.html", context), status=status)
    return render(request, "error.html", context, status=status)


def mark_acted(response: Reply, acted: bool = True) -> Reply:
    """Say whether a form did its work, where the kind of reply would mislead `has_acted`."""
    vars(response)["acted"] = acted
    return response


def has_acted(response: HttpResponseBase) -> bool:
    """A form that did its work redirects, and one that was refused shows a page."""
    return bool(vars(response).get("acted", response.status_code in (302, 303)))
