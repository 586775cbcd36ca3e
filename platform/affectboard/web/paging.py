"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50


def page_of(
    request: HttpRequest, rows: Sequence[Any] | QuerySet[Any], parameter: str = "page"
) -> "Page[Any]":
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get(parameter))
