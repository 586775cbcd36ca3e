"""Say which attempts follow a person or a team into another team, before and after they do."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import prefetch_related_objects
from django.utils import timezone

from .models import Attempt, Team


@dataclass(frozen=True)
class Carried:
    phase: str
    track: str
    attempts: int
    in_words: str


def _counts(attempt: Attempt) -> bool:
    """Whether it takes anything from the team that it is charged to."""
    phase = attempt.phase
    if attempt.returned_at or phase.published_at:
        return False
    spent_today = attempt.spent_at.date() == timezone.now().date()
    return phase.cap is not None or (phase.daily_cap is not None and spent_today)


def by_track(attempts: Iterable[Attempt], into: Team | None = None) -> list[Carried]:
    """Those that count against a cap, without those that `into` is charged with already."""
    charged = into.attempts.all() if into else []
    known = {attempt.submission_id for attempt in charged if not attempt.returned_at}
    new = [attempt for attempt in attempts if attempt.submission_id not in known]
    prefetch_related_objects(new, "phase", "track")
    counting = {attempt.submission_id: attempt for attempt in new if _counts(attempt)}
    ordered = sorted(counting.values(), key=lambda one: (one.phase.position, one.track.position))
    counts = Counter((attempt.phase, attempt.track) for attempt in ordered)
    return [
        Carried(phase.slug, track.slug, count, f"{count} on “{track}” in the phase “{phase}”")
        for (phase, track), count in counts.items()
    ]


def in_words(carried: list[Carried]) -> str:
    return "; ".join(one.in_words for one in carried) or "none"
