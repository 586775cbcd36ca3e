from django.conf import settings
from django.db.models import Count, Min, Q
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from ..celery import QUEUES
from ..challenges.exposure import exposure
from ..challenges.models import Challenge
from ..loading.labels import waiting_labels
from ..participation.licences import admitted, oldest_valid_number, outdated, waiting
from ..participation.review import review
from ..questions.asking import unanswered
from ..runtime.containers import served_queues
from ..runtime.models import Heartbeat, OutgoingMail
from ..submissions.models import Status, Submission
from ..submissions.scores import listing, scores_for
from ..web.challenge_pages import challenge_page
from ..web.paging import PAGE_SIZE
from ..web.signed_in import SignedInRequest
from .access import console


@require_safe
@console
def overview(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    submissions = Submission.objects.filter(phase__challenge=challenge).exclude(team=None)
    latest = list(listing(Submission.objects.filter(pk__in=submissions.order_by("-pk")[:8])))
    scores = scores_for(latest, organizer=True)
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
        admitted=admitted(challenge).count(),
        outdated=outdated(challenge).count(),
        pending_count=longest_waiting.count(),
        reviewed=review(challenge, longest_waiting[:PAGE_SIZE]),
        oldest_valid=oldest_valid_number(challenge),
        team_count=challenge.teams.exclude(captain=None).count(),
        rows=[(submission, scores[submission.pk]) for submission in latest],
        workers=[
            (queue, seen.get(queue), queue in served) for queue in (*QUEUES, *served_queues())
        ],
        unsent_mail=OutgoingMail.objects.exclude(error="").count(),
        mail_is_printed=settings.MAIL_IS_PRINTED,
        errands=request.user.errands.filter(challenge=challenge).order_by("-pk")[:5],
        unanswered=unanswered(challenge).count(),
        waiting_labels=waiting_labels(challenge),
        waiting_licence=challenge.licences.filter(published_at=None).first(),
    )
