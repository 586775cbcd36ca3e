from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST, require_safe

from ..challenges.models import Challenge
from ..leaderboards.reading import subjects_of
from ..papers.call import entrants_without_paper, still_due
from ..publishing.results import publish_results
from ..submissions.models import Status
from ..web.challenge_pages import challenge_page
from ..web.errands import run_errand
from ..web.exports import MOST_FUSED, paper_pack_order
from ..web.paging import number_in
from ..web.signed_in import SignedInRequest
from .access import console, done


@require_safe
@console
def results(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    failed = Count(
        "submissions", filter=Q(submissions__status=Status.FAILED, submissions__team__isnull=False)
    )
    phases = challenge.phases.annotate(failed=failed).order_by("position", "pk")
    for phase in phases:
        if phase.paper_rule and not phase.published_at:
            teams = entrants_without_paper(phase)
            vars(phase).update(without_paper=teams.count(), papers_due=still_due(challenge, teams))
    return challenge_page(
        request,
        challenge,
        "console/results.html",
        phases=[(phase, subjects_of(phase)) for phase in phases],
        most_fused=MOST_FUSED,
    )


@require_POST
@console
def publish(request: SignedInRequest, challenge: Challenge, phase: str) -> HttpResponse:
    found = get_object_or_404(challenge.phases, slug=phase)
    publish_results(request.user, found, seen_closed=request.POST.get("shown") == "closed")
    return done(
        request,
        "The results are published, and the ranking is final.",
        "console_results",
        challenge,
    )


@require_safe
@console
def paper(request: SignedInRequest, challenge: Challenge, phase: str) -> HttpResponseBase:
    with_predictions = request.GET.get("predictions") != "false"
    fused = number_in(request, "fused") or 10
    return run_errand(request, paper_pack_order(challenge, phase, fused, with_predictions))
