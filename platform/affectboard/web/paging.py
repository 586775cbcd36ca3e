"""Long lists, a page at a time."""

import sys
from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50


def is_archived(request: HttpRequest) -> bool:
    """Whether the page is for a static site, whose lists are whole."""
    return hasattr(request, "archived_at")


def page_of(
    request: HttpRequest, rows: Sequence[Any] | QuerySet[Any], parameter: str = "page"
) -> "Page[Any]":
    size = sys.maxsize if is_archived(request) else PAGE_SIZE
    return Paginator(rows, size).get_page(request.GET.get(parameter))


def number_in(request: HttpRequest, name: str) -> int | None:
    """A parameter of the address, if it is a whole number that a database can hold."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else None
