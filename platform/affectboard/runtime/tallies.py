"""Count jobs and their durations. A worker counts in memory, so that no job waits for a write."""

import math
import threading

from django.db import transaction
from django.db.models import F

from .models import Job, Tally

DONE, POSTPONED, FAILED = OUTCOMES = ("done", "postponed", "failed")
BOUNDS_MS = (10, 30, 100, 300, 1_000, 3_000, 10_000, 60_000, 600_000, 3_600_000)
LONGER = 2**31 - 1

_unsaved: dict[tuple[str, str, int], tuple[int, float]] = {}
_lock = threading.Lock()


def count(job: Job, outcome: str, seconds: float) -> None:
    bound = next((ms for ms in BOUNDS_MS if math.ceil(seconds * 1000) <= ms), LONGER)
    _add((type(job).__name__, outcome, bound), 1, seconds)


def _add(key: tuple[str, str, int], jobs: int, seconds: float) -> None:
    with _lock:
        jobs_before, seconds_before = _unsaved.get(key, (0, 0.0))
        _unsaved[key] = (jobs_before + jobs, seconds_before + seconds)


def save() -> None:
    """Add this process's counts to those of the whole site. After an error they are kept."""
    with _lock:
        taken = sorted(_unsaved.items())  # in one order, so that two workers cannot deadlock
        _unsaved.clear()
    if not taken:
        return
    try:
        with transaction.atomic():
            for (job, outcome, bound), (jobs, seconds) in taken:
                row, _ = Tally.objects.get_or_create(job=job, outcome=outcome, within_ms=bound)
                Tally.objects.filter(pk=row.pk).update(
                    jobs=F("jobs") + jobs, seconds=F("seconds") + seconds
                )
    except Exception:
        for key, amounts in taken:
            _add(key, *amounts)
        raise
