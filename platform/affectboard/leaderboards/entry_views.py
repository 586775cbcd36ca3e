"""One submission beside its board: its own page, and the link that lets a reviewer verify it."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from ..accounts.signed_in import SignedInRequest
from ..challenges.access import require_visible
from ..challenges.pages import challenge_page
from ..challenges.visibility import Detail, sight
from ..core.charts import Scale
from ..core.mail import absolute
from ..participation.ledger import Ledger
from ..participation.teams import team_of
from ..submissions.models import Status, Submission
from ..submissions.scores import ShownScore, detail_for, find_submission, listing, scores_for
from .analysis import breakdowns
from .models import Board
from .reading import board_for


def _standing(submission: Submission, organizer: bool) -> dict[str, Any]:
    """The viewer's default board belongs to the same part of the split as the headline score."""
    board = board_for(submission.phase, submission.track, organizer)
    return {
        "submission": submission,
        "scores": scores_for([submission], organizer)[submission.pk],
        "board": board,
        "entry": board and board.find("submission", submission.pk),
        "balance": submission.team
        and Ledger(submission.team).balance(submission.phase, submission.track),
    }


def _target_rows(score: ShownScore, baseline: dict[str, float | None]) -> list[dict[str, Any]]:
    scale = Scale.spanning([0, *score.targets.values(), *baseline.values()], margin=0.02)
    rows = []
    for name, value in score.targets.items():
        other = baseline.get(name)
        row: dict[str, Any] = {"name": name, "value": value, "baseline": other}
        if value is not None:
            row |= {
                "left": min(scale(0), scale(value)),
                "width": round(abs(scale(value) - scale(0)), 2),
            }
        if value is not None and other is not None:
            row |= {"gain": value - other, "mark": scale(other)}
        rows.append(row)
    return rows


def _confusion_rows(score: ShownScore) -> list[dict[str, Any]]:
    return [
        {
            "label": label,
            "recall": (score.recall or {})[label],
            "cells": [
                (count, round(4 * count / max(sum(row.values()), 1) + 0.3 * bool(count)))
                for count in row.values()
            ],
        }
        for label, row in (score.confusion or {}).items()
    ]


@require_safe
@login_required
def submission(request: SignedInRequest, pk: int) -> HttpResponse:
    found, organizer = find_submission(request.user, pk)
    challenge, context = found.phase.challenge, _standing(found, organizer)
    if context["scores"]:
        headline, official = context["scores"][0], context["board"] and context["board"].official
        context["official"], context["confusion"] = official, _confusion_rows(headline)
        context["targets"] = _target_rows(headline, official["targets"] if official else {})
    if organizer:
        context["history"] = (
            found.evaluations.select_related("labels").prefetch_related("scores").order_by("-pk")
        )
        context["breakdowns"] = breakdowns(found) if found.status == Status.SCORED else {}
    context |= {
        "own": found.team is not None and found.team == team_of(request.user, challenge),
        "ranking": Board.objects.filter(
            phase=found.phase, track=found.track, built__lt=F("wanted")
        ).exists(),
        "details_are_private": detail_for(found, organizer=False) == Detail.ONE_NUMBER,
        "hidden": not sight(found.phase, organizer).own_parts,
        "proof_url": absolute(reverse("verify", args=[found.proof])),
    }
    return challenge_page(request, challenge, "submissions/detail.html", **context)


@require_safe
def verify(request: HttpRequest, proof: str) -> HttpResponse:
    """Whoever holds the link sees the scores that the team sees."""
    found = get_object_or_404(listing(Submission.objects.exclude(team=None)), proof=proof)
    challenge = require_visible(request.user, found.phase.challenge)
    response = challenge_page(
        request, challenge, "submissions/verify.html", **_standing(found, organizer=False)
    )
    response["X-Robots-Tag"] = "noindex"
    return response
