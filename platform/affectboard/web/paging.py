"""Long lists, a page at a time."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, cast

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


def detailed_page_of(
    request: HttpRequest, rows: QuerySet[Any], details: Callable[[QuerySet[Any]], QuerySet[Any]]
) -> "Page[Any]":
    """`details` adds joins and counts to the page's rows, where a database would to all of them."""
    page = page_of(request, rows)
    shown = cast(QuerySet[Any], page.object_list).values("pk")
    ordering = rows.query.order_by or rows.model._meta.ordering
    page.object_list = details(rows.model._default_manager.filter(pk__in=shown)).order_by(*ordering)
    return page


def number_in(request: HttpRequest, name: str) -> int | None:
    """A parameter of the address, if it is a whole number that a database can hold."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else None
