"""Bound how often a team's files may make an organizer's scorer fail.

A failure returns the attempt. Whether a file fails can depend on the labels, so without a bound
it would be a free question about them.
"""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from ..challenges.exposure import MOST_FAILURES
from ..challenges.models import Phase, Track
from ..participation.models import Team
from ..runtime.errors import Conflict
from ..runtime.models import RateWindow
from .models import Submission


def _key(team: int, phase: Phase, track: int) -> str:
    """A changed scorer is a new version of the labels, so the count starts again."""
    return f"scorer failures:{team}:{phase.pk}:{track}:{phase.labels_id}"


def count_failure(submission: Submission) -> None:
    if submission.team_id and submission.phase.withholds_labels:
        key = _key(submission.team_id, submission.phase, submission.track_id)
        ends_at = timezone.now() + timedelta(days=365)
        RateWindow.objects.get_or_create(key=key, defaults={"ends_at": ends_at})
        RateWindow.objects.filter(key=key).update(count=F("count") + 1)


def require_few_failures(team: Team, phase: Phase, track: Track) -> None:
    labels = track.challenge.labels
    if not (labels and labels.specs[track.slug].scorer):
        return
    failures = RateWindow.objects.filter(key=_key(team.pk, phase, track.pk))
    if failures.filter(count__gte=MOST_FAILURES).exists():
        raise Conflict(
            f"The organizers' scorer has failed {MOST_FAILURES} times on your team's files for "
            f"{track.title}, and they were told each time. You can send more once they have "
            "changed it. Those files keep their time, and can be scored then."
        )
