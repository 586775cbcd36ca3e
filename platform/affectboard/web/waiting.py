"""Hold a reply back until some work has ended, so that nobody has to ask again and again."""

import time
from contextlib import nullcontext
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from ..server.turns import LEND_TURN
from ..submissions.models import Status, Submission
from ..submissions.scores import find_submission
from .signed_in import SignedInRequest


def awaited_submission(
    request: SignedInRequest, pk: int, seconds: float, code_too: bool = True
) -> tuple[Submission, bool]:
    """As `find_submission`, but one that is queued gets up to `seconds` to end."""
    submission, organizer = find_submission(request.user, pk)
    if submission.status != Status.QUEUED or not seconds or (submission.is_code and not code_too):
        return submission, organizer
    wait_while(request, Submission.objects.filter(pk=pk, status=Status.QUEUED), seconds)
    return find_submission(request.user, pk)  # afresh, since the viewer's rights may have changed


def wait_while(request: HttpRequest, unfinished: QuerySet[Any], seconds: float) -> None:
    """Other requests have this one's database connection meanwhile."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds and unfinished.exists():
        with request.META.get(LEND_TURN, nullcontext)():
            # Most scores come at once. In a rush, frequent looks would only slow the worker.
            time.sleep(min(0.002 + waited / 8, 0.5, seconds - waited))
