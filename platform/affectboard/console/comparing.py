"""Two entries of one board side by side, and the shift from the public part to the private one."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from affectboard_scoring import ChallengeError
from affectboard_scoring.contract.report import Report, Value

from ..challenges.models import Challenge, Track
from ..leaderboards import analysis
from ..leaderboards.reading import VisibleBoard, find_subject
from ..submissions.models import Status, Submission
from ..web.challenge_pages import challenge_page
from ..web.figures import Drawn, draw
from ..web.paging import number_in, page_of
from ..web.signed_in import SignedInRequest
from .access import console


@require_safe
@console
def analyse(request: SignedInRequest, challenge: Challenge, phase: str, track: str) -> HttpResponse:
    found = get_object_or_404(challenge.phases, slug=phase)
    subject = find_subject(challenge, track, phase)[found]
    if (board := analysis.deciding_board(found, subject)) is None:
        raise Http404
    if isinstance(subject, Track):
        context = _of_track(request, board, subject)
    else:
        context = _of_combination(request, board)
    page = page_of(request, analysis.rank_shift(found, subject))
    return challenge_page(
        request, challenge, "console/analyse.html", board=board, page=page, **context
    )


def _two(request: SignedInRequest, options: dict[str, str]) -> list[str]:
    """The options that were asked for. In place of a missing one stands the best other."""
    asked = [request.GET.get(name, "") for name in ("first", "second")]
    if any(key and key not in options for key in asked):
        raise Http404
    others = (key for key in options if key not in asked)
    return [key for one in asked if (key := one or next(others, ""))]


def _of_track(request: SignedInRequest, board: VisibleBoard, track: Track) -> dict[str, Any]:
    """Any scored submission can be asked for. On offer are those on the board."""
    scored = Submission.objects.filter(phase=board.phase, track=track, status=Status.SCORED)
    scored = scored.select_related("team", "run")
    asked = scored.filter(pk__in=[number_in(request, name) or 0 for name in ("first", "second")])
    owners = {entry.submission: entry.name for entry in board.entries}
    owners |= {submission.pk: submission.owner for submission in asked}
    if len(owners) == 1:  # a lone team's other files are still worth comparing
        owners |= {submission.pk: submission.owner for submission in scored.order_by("-pk")[:20]}
    options = {str(pk): f"{owner} (No. {pk})" for pk, owner in owners.items()}
    chosen = _two(request, options)
    context: dict[str, Any] = {"options": options, "chosen": chosen}
    if len(set(chosen)) < 2:
        return context
    try:
        comparison = analysis.compare(*(scored.get(pk=key) for key in chosen))
    except ChallengeError as error:  # the shift of ranks needs no metric or kind
        return context | {"why_not": str(error)}
    names = [owners[int(key)] for key in chosen]
    if names[0] == names[1]:
        names = [options[key] for key in chosen]
    reports = [comparison.first.report, comparison.second.report]
    return context | {
        "comparison": comparison,
        "names": names,
        "rows": _score_rows(*reports),
        "figures": _figure_pairs(names, reports),
    }


def _of_combination(request: SignedInRequest, board: VisibleBoard) -> dict[str, Any]:
    entries = {
        f"team-{entry.team}" if entry.team else f"system-{entry.system}": entry
        for entry in analysis.comparable_entries(board)
    }
    options = {key: entry.name for key, entry in entries.items()}
    chosen = _two(request, options)
    context: dict[str, Any] = {"options": options, "chosen": chosen}
    if len(set(chosen)) < 2:
        return context
    first, second = (entries[key] for key in chosen)
    return context | {
        "comparison": analysis.compare_combined(board, first, second),
        "names": [first.name, second.name],
        "rows": [(one.title, one.value(first), one.value(second)) for one in board.track_columns],
    }


def _score_rows(first: Report, second: Report) -> list[tuple[str, Value, Value]]:
    """Each target by the ranking metric, then the other metrics."""
    targets = first.by_target if len(first.by_target) > 1 else {}
    rows = [(name, value, second.by_target[name]) for name, value in targets.items()]
    others = first.metrics[1:]
    return rows + [(one.title, one.value, second.by_metric[one.name]) for one in others]


def _figure_pairs(names: list[str], reports: list[Report]) -> dict[str, list[tuple[str, Drawn]]]:
    """By the figure's title: each entry's name, and its figure."""
    pairs: dict[str, list[tuple[str, Drawn]]] = {}
    for name, report in zip(names, reports, strict=True):
        for figure in report.figures:
            pairs.setdefault(figure.title, []).append((name, draw(figure)))
    return pairs
