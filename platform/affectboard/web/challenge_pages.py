"""Render a page inside a challenge's frame of tabs."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ..challenges.access import is_organizer
from ..challenges.models import Challenge
from ..participation.ledger import Ledger
from ..participation.models import Team
from ..website.contents import Contents
from .paging import page_of


def challenge_page(
    request: HttpRequest, challenge: Challenge, template: str, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"challenge": challenge, "organizer": is_organizer(request.user, challenge)}
    context.setdefault("contents", Contents(challenge))
    return render(request, template, context, status=status)


def ledger_context(request: HttpRequest, team: Team) -> dict[str, Any]:
    ledger = Ledger(team)
    tracks = list(team.challenge.tracks.all())
    balances = [
        (
            phase,
            ledger.extensions.get(phase.pk),
            [(track, ledger.balance(phase, track)) for track in tracks if phase.has(track.slug)],
        )
        for phase in team.challenge.phases.all()
    ]
    return {"team": team, "balances": balances, "lines": page_of(request, ledger.lines())}
