from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST, require_safe

from affectboard_scoring import ChallengeError
from affectboard_scoring.contract.report import Report, Value

from ..challenges.access import find_track
from ..challenges.changes import locked
from ..challenges.models import Challenge
from ..leaderboards import analysis
from ..publishing.results import publish_results
from ..runtime.errors import Conflict
from ..submissions.models import Status, Submission
from ..web.challenge_pages import challenge_page
from ..web.exports import MOST_FUSED, send_paper_pack
from ..web.figures import Drawn, draw
from ..web.paging import page_of
from ..web.signed_in import SignedInRequest
from .access import console, done


@require_safe
@console
def results(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    failed = Count(
        "submissions", filter=Q(submissions__status=Status.FAILED, submissions__team__isnull=False)
    )
    phases = challenge.phases.annotate(failed=failed).order_by("position", "pk")
    return challenge_page(
        request,
        challenge,
        "console/results.html",
        phases=phases,
        most_fused=MOST_FUSED,
    )


@require_POST
@console
def publish(request: SignedInRequest, challenge: Challenge, phase: str) -> HttpResponse:
    with locked(challenge):
        found = get_object_or_404(challenge.phases, slug=phase)
        if request.POST.get("shown") == "closed" and found.state() == "open":
            raise Conflict(
                f"“{found.title}” is open again, so nothing was published. "
                "Its deadline changed after you opened that page."
            )
        publish_results(request.user, found)
    return done(
        request,
        "The results are published, and the ranking is final.",
        "console_results",
        challenge,
    )


@require_safe
@console
def paper(request: SignedInRequest, challenge: Challenge, phase: str) -> HttpResponse:
    return send_paper_pack(challenge, phase, _number(request, "fused") or 10)


def _number(request: SignedInRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else None


@require_safe
@console
def analyse(request: SignedInRequest, challenge: Challenge, phase: str, track: str) -> HttpResponse:
    found = get_object_or_404(challenge.phases, slug=phase)
    on_track = find_track(challenge, track)
    if (board := analysis.deciding_board(found, on_track)) is None:
        raise Http404
    scored = Submission.objects.filter(phase=found, track=on_track, status=Status.SCORED)
    scored = scored.select_related("team", "run")
    leading = [entry.submission for entry in board.entries[:2]]
    ids = [
        _number(request, name) or default
        for name, default in zip(("first", "second"), leading * 2, strict=False)
    ]
    pair = [get_object_or_404(scored, pk=pk) for pk in ids]
    comparison, why_not = None, ""
    try:
        comparison = analysis.compare(*pair) if pair else None
    except ChallengeError as error:  # the shift of ranks needs no metric or kind
        why_not = str(error)
    options = {entry.submission: entry.name for entry in board.entries}
    names = [submission.owner for submission in pair]
    reports = [comparison.first.report, comparison.second.report] if comparison else []
    return challenge_page(
        request,
        challenge,
        "console/analyse.html",
        board=board,
        options=options
        | {pk: name for pk, name in zip(ids, names, strict=True) if pk not in options},
        ids=ids,
        names=names,
        comparison=comparison,
        why_not=why_not,
        rows=_score_rows(*reports) if reports else [],
        figures=_figure_pairs(names, reports) if reports else {},
        page=page_of(request, analysis.rank_shift(found, on_track)),
    )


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
