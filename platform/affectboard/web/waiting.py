"""Hold a reply back until its submission has ended, so that nobody has to ask again and again."""

import time
from contextlib import nullcontext

from django.http import HttpRequest

from ..server.turns import LEND_TURN
from ..submissions.models import Status, Submission
from ..submissions.scores import find_submission
from .signed_in import SignedInRequest


def awaited_submission(
    request: SignedInRequest, pk: int, seconds: float
) -> tuple[Submission, bool]:
    """As `find_submission`, but one that is queued gets up to `seconds` to end."""
    submission, organizer = find_submission(request.user, pk)
    if submission.status != Status.QUEUED or not seconds:
        return submission, organizer
    queued = Submission.objects.filter(pk=pk, status=Status.QUEUED)
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds and queued.exists():
        # Most scores come at once. In a rush, frequent looks would only slow the worker.
        _pause(request, min(0.002 + waited / 8, 0.5, seconds - waited))
    return find_submission(request.user, pk)  # afresh, since the viewer's rights may have changed


def _pause(request: HttpRequest, seconds: float) -> None:
    """Other requests have this one's database connection meanwhile."""
    with request.META.get(LEND_TURN, nullcontext)():
        time.sleep(seconds)
