"""One submission beside its board: its own page, and the link that lets a reviewer verify it."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from affectboard_scoring import ChallengeError
from affectboard_scoring.contract.report import Detail, Report

from ..challenges.access import require_visible
from ..challenges.models import Phase
from ..challenges.visibility import FROZEN, visibility_of
from ..leaderboards.analysis import breakdowns
from ..leaderboards.models import Board
from ..leaderboards.reading import board_for
from ..participation.ledger import Ledger
from ..participation.models import Team
from ..participation.teams import team_of
from ..programs.reading import runs_for
from ..runtime.mail import absolute_url
from ..submissions.models import STANDING, Status, Submission
from ..submissions.retrying import why_no_retry, why_outdated
from ..submissions.scores import detail_for, listing, scores_for
from ..web.challenge_pages import challenge_page
from ..web.figures import draw
from ..web.signed_in import SignedInRequest
from ..web.waiting import awaited_submission
from .charts import Scale
from .papers import answers_form


def _scores_context(submission: Submission, organizer: bool) -> dict[str, Any]:
    """The viewer's default board belongs to the same part of the split as the headline score."""
    board = board_for(submission.phase, submission.track, organizer)
    freezes = submission.phase.freezes if board and board.name == FROZEN else None
    return {
        "submission": submission,
        "after_freeze": freezes and submission.team and submission.received_at > freezes,
        "team_entry": board and submission.team_id and board.of_team(submission.team_id),
        "scores": scores_for([submission], organizer, with_figures=True)[submission.pk],
        "board": board,
        "entry": board and board.of_submission(submission.pk),
        "balance": submission.team
        and Ledger(submission.team).balance(submission.phase, submission.track),
    }


def _may_enter(team: Team, phase: Phase) -> bool:
    """Whether the team can still send a file, or choose another entry."""
    state = phase.state(extended_to=Ledger(team).deadline(phase))
    return state == "open" and not team.disqualified_at


def _choosable(submission: Submission) -> bool:
    if submission.phase.counts != Phase.Counts.CHOSEN:
        return False
    return not submission.chosen and submission.status in STANDING


def _target_rows(report: Report, baseline: dict[str, float | None]) -> list[dict[str, Any]]:
    scale = Scale.spanning([0, *report.by_target.values(), *baseline.values()], margin=0.02)
    rows = []
    for name, value in report.by_target.items():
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


@require_safe
@login_required
def submission(request: SignedInRequest, pk: int) -> HttpResponse:
    # Its sender comes here straight from the upload, and most scores are ready within this time.
    # Code takes longer, and its page would wait in vain at each refresh.
    found, organizer = awaited_submission(request, pk, seconds=0.25, code_too=False)
    challenge = found.phase.challenge
    context = _scores_context(found, organizer)
    if context["scores"]:
        report = context["scores"][0].report
        context["official"] = official = context["board"] and context["board"].official
        context["figures"] = [draw(figure) for figure in report.figures]
        context["targets"] = _target_rows(report, official.targets if official else {})
    if organizer:
        context["history"] = (
            found.evaluations.select_related("labels").prefetch_related("scores").order_by("-pk")
        )
        try:
            context["breakdowns"] = breakdowns(found) if found.status == Status.SCORED else {}
        except ChallengeError as error:  # stored scores outlive the package of their metric or kind
            context["why_no_breakdowns"] = str(error)
    stale_board = Board.objects.filter(phase=found.phase, track=found.track, built__lt=F("wanted"))
    team_detail = detail_for(found, organizer=False)
    team = team_of(request.user, challenge) if found.team else None
    context |= {
        "run": runs_for([found], organizer).get(found.pk),
        "own": team is not None and team == found.team,
        "may_enter": team is not None and team == found.team and _may_enter(team, found.phase),
        "answers_form": answers_form(request, found),
        "changing": found.status == Status.QUEUED or stale_board.exists(),
        "choosable": _choosable(found),
        "outdated": why_outdated(found),
        "why_no_retry": found.status == Status.FAILED and why_no_retry(found),
        "team_detail": team_detail,
        "one_number": detail_for(found, organizer) == Detail.ONE_NUMBER,
        "details_are_private": team_detail == Detail.ONE_NUMBER,
        "hidden": not visibility_of(found.phase, organizer).own_parts,
        "proof_url": absolute_url(reverse("verify", args=[found.proof])),
    }
    return challenge_page(request, challenge, "submissions/detail.html", **context)


@require_safe
def verify(request: HttpRequest, proof: str) -> HttpResponse:
    """Whoever holds the link sees the scores that the team sees."""
    found = get_object_or_404(listing(Submission.objects.exclude(team=None)), proof=proof)
    challenge = require_visible(request.user, found.phase.challenge)
    context = _scores_context(found, organizer=False)
    response = challenge_page(request, challenge, "submissions/verify.html", **context)
    response["X-Robots-Tag"] = "noindex"
    return response
