"""Score a failed submission after all, where that can work."""

from contextlib import suppress

from affectboard_scoring import Refusal

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.models import LabelVersion, Phase
from ..participation.ledger import Ledger
from ..participation.teams import require_qualified
from ..runtime.errors import Conflict, Denied
from .evaluation import forget_output, predictions_of, queue_evaluations
from .failures import is_outdated
from .intake import CHECKS, earlier_sending
from .models import Status, Submission
from .scorer_failures import require_few_failures


def why_outdated(submission: Submission) -> str | None:
    """Why a failed file does not fit its track any more. Only manifests are read, no label.

    It is worked out anew, since a further correction may make the file fit again.
    """
    labels = submission.phase.labels_id
    if submission.status != Status.FAILED or submission.checked_against_id == labels:
        return None
    if submission.is_code:  # it can run again, on the data as it is now
        return None
    with suppress(OSError):  # a retry would wait for the storage
        try:
            predictions_of(submission, LabelVersion.objects.get(pk=labels))
        except Refusal as refusal:
            return f"{refusal.problems[0].cause}." if is_outdated(refusal) else None
    return None


def why_no_retry(submission: Submission) -> str | None:
    """For a failed file that still fits."""
    try:
        _require_retryable(submission, submission.phase)
    except Denied as denied:
        return str(denied)
    return None


def _require_retryable(submission: Submission, phase: Phase) -> None:
    if submission.status != Status.FAILED:
        raise Conflict("Only a failed submission can be scored again.")
    if phase.published_at:
        raise Conflict(f"The results of “{phase.title}” are published.")
    if team := submission.team:
        require_qualified(team)
        require_few_failures(team, phase, submission.track)
        if earlier := earlier_sending(team, submission.track, phase, submission.fingerprint):
            same = "code was" if submission.is_code else "predictions were"
            raise Conflict(f"The same {same} sent again, as submission {earlier.pk}.")
        if not submission.run_again:
            Ledger(team).require_attempt(phase, submission.track, submission.received_at)


def retry(user: User, submission: Submission) -> None:
    """It keeps its time, and takes an attempt again."""
    challenge = submission.phase.challenge
    CHECKS.spend(user.pk)
    if cause := why_outdated(submission):  # before the lock, since it reads the file
        raise Conflict(f"{cause} Nothing was spent. Send a new file instead.")
    with locked(challenge):
        submission.refresh_from_db(fields=["status", "team", "stored", "checked_against"])
        phase = challenge.phases.get(pk=submission.phase_id)
        _require_retryable(submission, phase)
        if submission.is_code and submission.checked_against_id != phase.labels_id:
            forget_output(submission)
        if (team := submission.team) and not submission.run_again:
            Ledger(team).spend(phase, submission.track, submission.pk, submission.received_at)
        submission.status = Status.QUEUED
        submission.save(update_fields=["status"])
        submission.evaluations.filter(labels__state__in=LabelVersion.LIVE).delete()
        queue_evaluations(submission)
        log(challenge, user, "queued a failed submission", f"number {submission.pk}")
