from django.conf import settings
from django.db.models import Count, Min, Q
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from ..celery import QUEUES
from ..challenges.exposure import exposure
from ..challenges.models import Challenge
from ..loading.labels import waiting_labels
from ..participation.licences import newest_signatures, oldest_valid_number, waiting
from ..participation.organizers import announce
from ..participation.review import review
from ..publishing.exports import EXPORTS
from ..runtime.models import Heartbeat, OutgoingMail
from ..runtime.text import clean_line
from ..submissions.models import Status, Submission
from ..submissions.scores import listing, scores_for
from ..web.challenge_pages import challenge_page
from ..web.exports import send_table
from ..web.forms import accepted, posted
from ..web.paging import PAGE_SIZE, page_of
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import AnnouncementForm


@require_safe
@console
def overview(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    submissions = Submission.objects.filter(phase__challenge=challenge).exclude(team=None)
    latest = list(listing(submissions)[:8])
    scores = scores_for(latest, organizer=True)
    signatures = newest_signatures(challenge)
    seen = dict(Heartbeat.objects.values_list("queue", "seen_at"))
    served = Heartbeat.served_queues()
    longest_waiting = waiting(challenge).select_related("user", "licence").order_by("pk")
    queued = Q(status=Status.QUEUED)
    counts = submissions.aggregate(
        all=Count("pk"),
        queued=Count("pk", filter=queued),
        failed=Count("pk", filter=Q(status=Status.FAILED)),
        oldest=Min("received_at", filter=queued),
    )
    return challenge_page(
        request,
        challenge,
        "console/overview.html",
        counts=counts,
        exposure=exposure(challenge),
        admitted=signatures.filter(status="approved").count(),
        pending_count=longest_waiting.count(),
        reviewed=review(challenge, longest_waiting[:PAGE_SIZE]),
        oldest_valid=oldest_valid_number(challenge),
        team_count=challenge.teams.exclude(captain=None).count(),
        rows=[(submission, scores[submission.pk]) for submission in latest],
        workers=[(queue, seen.get(queue), queue in served) for queue in QUEUES],
        unsent_mail=OutgoingMail.objects.exclude(error="").count(),
        mail_is_printed=settings.MAIL_IS_PRINTED,
        waiting_labels=waiting_labels(challenge),
        waiting_licence=challenge.licences.filter(published_at=None).first(),
    )


@require_safe
@console
def submissions(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    found = Submission.objects.filter(phase__challenge=challenge).exclude(team=None)
    filters = {
        "q": "team__name__icontains",
        "track": "track__slug",
        "phase": "phase__slug",
        "status": "status",
    }
    for parameter, field in filters.items():
        if value := clean_line(request.GET.get(parameter, ""), "filter", required=False):
            found = found.filter(**{field: value})
    page = page_of(request, listing(found))
    scores = scores_for(page, organizer=True)
    rows = [(submission, scores[submission.pk]) for submission in page]
    return challenge_page(
        request, challenge, "console/submissions.html", page=page, rows=rows, statuses=Status.values
    )


@console
def announcements(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    form = posted(request, AnnouncementForm)
    if accepted(form, lambda **fields: announce(request.user, challenge, **fields)):
        return done(
            request, "It is on the challenge's front page.", "console_announcements", challenge
        )
    page = page_of(request, challenge.announcements.all())
    return challenge_page(request, challenge, "console/announcements.html", form=form, page=page)


@require_safe
@console
def records(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    page = page_of(request, challenge.log.select_related("actor", "subject"))
    return challenge_page(
        request, challenge, "console/records.html", page=page, exports=list(EXPORTS)
    )


@require_safe
@console
def export_table(request: SignedInRequest, challenge: Challenge, name: str) -> HttpResponse:
    return send_table(challenge, name)
