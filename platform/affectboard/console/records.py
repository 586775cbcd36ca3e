"""All submissions, the log and the exports."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from ..challenges.models import Challenge
from ..publishing.exports import EXPORTS
from ..runtime.text import clean_line
from ..submissions.models import Status, Submission
from ..submissions.scores import listing, scores_for
from ..web.challenge_pages import challenge_page
from ..web.errands import run_errand
from ..web.exports import table_order
from ..web.paging import detailed_page_of, number_in, page_of
from ..web.search import matching
from ..web.signed_in import SignedInRequest
from .access import console


@require_safe
@console
def submissions(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    found = Submission.objects.filter(phase__challenge=challenge).exclude(team=None)
    team = None
    if number := number_in(request, "team"):
        team = get_object_or_404(challenge.teams, pk=number)
        found = found.filter(team=team)
    elif query := request.GET.get("q"):
        found = found.filter(team__in=matching(challenge.teams.all(), query, "name"))
    filters = {"track": "track__slug", "phase": "phase__slug", "status": "status"}
    for parameter, field in filters.items():
        if value := clean_line(request.GET.get(parameter, ""), "filter", required=False):
            found = found.filter(**{field: value})
    page = detailed_page_of(request, found.order_by("-pk"), listing)
    scores = scores_for(page, organizer=True)
    rows = [(submission, scores[submission.pk]) for submission in page]
    return challenge_page(
        request,
        challenge,
        "console/submissions.html",
        page=page,
        rows=rows,
        team=team,
        statuses=Status.values,
    )


@require_safe
@console
def records(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    page = page_of(request, challenge.log.select_related("actor", "subject"))
    return challenge_page(
        request, challenge, "console/records.html", page=page, exports=list(EXPORTS)
    )


@require_safe
@console
def export_table(request: SignedInRequest, challenge: Challenge, name: str) -> HttpResponseBase:
    return run_errand(request, table_order(challenge, name))
