"""Small things that many views need."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone

from .errors import Denied

Reply = TypeVar("Reply", bound=HttpResponseBase)
PAGE_SIZE = 50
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
    if (
        bare or status >= 500
    ):  # the database may be what failed, so nothing about the viewer is looked up
        return HttpResponse(render_to_string("error.html", context), status=status)
    return render(request, "error.html", context, status=status)


def mark_acted(response: Reply, acted: bool = True) -> Reply:
    """Say whether a form did its work, where the kind of reply would mislead `has_acted`."""
    vars(response)["acted"] = acted
    return response


def has_acted(response: HttpResponseBase) -> bool:
    """A form that did its work redirects, and one that was refused shows a page."""
    return bool(vars(response).get("acted", response.status_code in (302, 303)))


def received_at(request: HttpRequest) -> datetime:
    """When the last byte of a form arrived, however long the request has waited since."""
    if request.method == "POST":
        request.POST.keys()  # reads the body
    moment: datetime = request.META.setdefault("affectboard.received_at", timezone.now())
    return moment


def page_of(
    request: HttpRequest, rows: Sequence[Any] | QuerySet[Any], parameter: str = "page"
) -> "Page[Any]":
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get(parameter))


def posted(request: HttpRequest, form_class: type[forms.Form], **options: Any) -> Any:
    """The form, bound to what was sent if this is a POST."""
    if request.method == "POST":
        return form_class(request.POST, request.FILES, **options)
    return form_class(**options)


def accepted(form: forms.BaseForm, action: Callable[..., object]) -> bool:
    """Call a rule with a valid form's values. If it refuses, the form shows why and keeps what was typed."""
    if not form.is_valid():
        return False
    try:
        action(**form.cleaned_data)
    except Denied as denied:
        form.add_error(None, str(denied))
        return False
    return True
