"""Render a page inside a challenge's frame of tabs."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from .access import is_organizer
from .models import Challenge


def challenge_page(
    request: HttpRequest, challenge: Challenge, template: str, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"challenge": challenge, "organizer": is_organizer(request.user, challenge)}
    return render(request, template, context, status=status)
