"""Record how a run ended. Valid output becomes an ordinary submission's file."""

import math
import uuid
from dataclasses import dataclass, field
from typing import Any

from ..accounts.models import User
from ..challenges.changes import boards_changed, locked, log, notify
from ..challenges.models import LabelVersion
from ..participation.ledger import give_back
from ..runtime import storage
from ..runtime.errors import Conflict
from ..submissions.evaluation import queue_evaluations
from ..submissions.failures import fail_by_our_fault
from ..submissions.models import Submission
from .inputs import inputs_digest
from .models import Code, Run
from .turns import end_turn, queue_again


@dataclass
class Outcome:
    status: Run.Status
    split: str
    items: int
    seconds: float
    log: str
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    data: bytes = b""  # the prediction file, if it is valid


def coarse_seconds(seconds: float) -> int:
    """Rounded up to one digit of seconds, minutes or hours."""
    unit = next(unit for unit in (3600, 60, 1) if seconds > unit or unit == 1)
    step = unit * (10 if seconds > 10 * unit else 1)
    return max(math.ceil(seconds / step), 1) * step


def _end(run: Run, **values: Any) -> bool:
    """Under the challenge's lock. Returns False if the run was no longer this caller's to end."""
    if not run.held().update(due_at=None, **values):
        return False
    end_turn(run)
    return True


def finish(run: Run, labels: LabelVersion, outcome: Outcome) -> None:
    """`labels` is the version whose inputs it read."""
    challenge, stored = run.phase.challenge, ""
    values = vars(outcome).copy()
    data = values.pop("data")
    if run.submission_id and data:
        ending = "zip" if data.startswith(b"PK\x03\x04") else "csv"
        stored = storage.put(f"submissions/{challenge.slug}/{uuid.uuid4().hex}.{ending}", data)
    with locked(challenge, shared=True):
        if _end(run, **values) and (submission := _submission_of(run)):
            if not ran_on_other_inputs(submission, labels):
                _settle(submission, labels, outcome, stored)
                return
            queue_again(submission, run.bulk)
    if stored:
        storage.discard(stored)


def _submission_of(run: Run) -> Submission | None:
    found = Submission.objects.select_related("track", "phase__challenge", "user")
    return found.filter(pk=run.submission_id or 0).first()


def ran_on_other_inputs(submission: Submission, labels: LabelVersion) -> bool:
    """Whether those of `labels` differ from the inputs in force."""
    track, phase = submission.track, submission.phase
    if labels.pk == phase.labels_id:
        return False
    in_force = LabelVersion.objects.get(pk=phase.labels_id)
    return inputs_digest(labels, track, phase) != inputs_digest(in_force, track, phase)


def _settle(submission: Submission, labels: LabelVersion, outcome: Outcome, stored: str) -> None:
    submission.checked_against = labels
    submission.save(update_fields=["checked_against"])
    if not stored:
        _end_unscored(submission, outcome.status)
        return
    submission.stored, submission.size = stored, len(outcome.data)
    submission.run_seconds = coarse_seconds(outcome.seconds)
    submission.save(update_fields=["stored", "size", "run_seconds"])
    queue_evaluations(submission)


def _end_unscored(submission: Submission, status: str) -> None:
    Submission.objects.filter(pk=submission.pk).update(status=status, chosen=False)
    _mark_board(submission)
    if submission.user and submission.user.mail_scores:
        notify(
            submission.phase.challenge,
            [submission.user],
            f"Submission {submission.pk} to {submission.track.title}: {status}",
            "Your code got no score. A trial is free, and shows its log.",
            submission.get_absolute_url(),
        )


def _mark_board(submission: Submission) -> None:
    """It counts each team's attempts."""
    phase = submission.phase
    boards_changed.send(
        None, challenge=phase.challenge, phase_id=phase.pk, track_id=submission.track_id
    )


def refuse_damaged(run: Run, damage: str) -> None:
    """The zip has seen no input, so its team may know the cause, and keeps its attempt."""
    with locked(run.phase.challenge, shared=True):
        if _end(run, status=Run.Status.CRASHED, problems=[damage]):
            Code.objects.filter(pk=run.code_id).update(damage=damage)
            if submission := _submission_of(run):
                give_back(submission.pk)
                # So that a whole copy of the same zip is no repeat.
                Submission.objects.filter(pk=submission.pk).update(fingerprint="")
                _end_unscored(submission, Run.Status.CRASHED)


def fail_run(run: Run, cause: str) -> bool:
    """By a fault of ours, so its attempt goes back. Returns False if it had ended already."""
    challenge = run.phase.challenge
    with locked(challenge, shared=True):
        ended = _end(run, status=Run.Status.FAILED, error=cause)
        if ended and (submission := _submission_of(run)):
            fail_by_our_fault(challenge, submission)
            _mark_board(submission)
    return ended


def stop_run(organizer: User, run: Run) -> None:
    """Its worker notices within seconds, and removes the container."""
    challenge = run.phase.challenge
    with locked(challenge):
        run.refresh_from_db(fields=["tries"])
        if not fail_run(run, "An organizer stopped it."):
            raise Conflict("That run has ended already, so nothing was stopped.")
        what = f"submission {run.submission_id}" if run.submission_id else "a trial"
        log(challenge, organizer, "stopped a run", f"{what} of {run.code.team}")
