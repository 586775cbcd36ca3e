"""Score a submission, in a worker. Doing it twice changes nothing."""

import logging
from datetime import timedelta
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from affectboard_scoring import Predictions, Refusal, Report
from affectboard_scoring.scorer.own.answers import ScorerFailure
from affectboard_scoring.scorer.predictions import read_accepted

from ..challenges.changes import boards_changed, locked
from ..challenges.models import LabelVersion
from ..challenges.stored import manifest_for, scorers
from ..runtime import storage
from ..runtime.jobs import Hopeless, carry_out, wake_worker
from . import handover
from .failures import fail, is_outdated
from .models import Evaluation, Score, Status, Submission
from .own_scorer import reports_in_container
from .scorer_failures import count_failure
from .scores import announce, score_row

logger = logging.getLogger(__name__)
_PAUSE_IN_RESCORING = timedelta(minutes=5)
# Sent with a `submission` whose file a team's code has yet to write.
run_wanted = Signal()


def queue_evaluations(submission: Submission) -> list[Evaluation]:
    """By the labels in force and by any that wait. Call it under the challenge's lock."""
    if not submission.stored:
        run_wanted.send(None, submission=submission)
        return []
    challenge = submission.phase.challenge
    versions = challenge.label_versions.filter(state__in=LabelVersion.LIVE).order_by("pk")
    slug = submission.track.slug
    evaluations = [
        submission.evaluations.create(labels=labels, own_scorer=bool(labels.specs[slug].scorer))
        for labels in versions.filter(tracks__has_key=slug)
    ]
    for evaluation in evaluations:
        wake_worker(evaluation)
    return evaluations


def forget_output(submission: Submission) -> None:
    """Of a team's code, with its scores, so that the code runs again."""
    if submission.stored:
        transaction.on_commit(partial(storage.discard, submission.stored))
    submission.stored, submission.size, submission.run_seconds = "", 0, None
    submission.save(update_fields=["stored", "size", "run_seconds"])
    submission.evaluations.all().delete()


def predictions_of(submission: Submission, labels: LabelVersion) -> Predictions:
    """Read as when it was accepted, then arranged for `labels`."""
    track = submission.track
    phase = submission.phase
    accepted_by = (
        labels if submission.checked_against_id == labels.pk else submission.checked_against
    )
    predictions = read_accepted(
        manifest_for(accepted_by, track, phase), storage.read(submission.stored)
    )
    return (
        predictions
        if accepted_by is labels
        else predictions.moved_to(manifest_for(labels, track, phase))
    )


def evaluate(evaluation_id: int) -> None:
    evaluation = Evaluation.claim(evaluation_id)
    if evaluation is None:
        return
    submission = Submission.objects.select_related("track", "phase__challenge", "user").get(
        pk=evaluation.submission_id
    )
    carry_out(
        evaluation,
        partial(_score, evaluation, submission),
        partial(_give_up, evaluation, submission),
    )


def _score(evaluation: Evaluation, submission: Submission) -> None:
    labels = evaluation.labels
    try:
        predictions = _handed_over(submission, labels) or predictions_of(submission, labels)
        reports = _reports(submission, labels, predictions)
    except FileNotFoundError as fault:
        if not storage.exists(labels.files.all()[0].stored):
            raise  # not one lost file, but a whole volume that may come back
        raise Hopeless(fault) from fault
    else:
        _finish(evaluation, submission, reports)


def _handed_over(submission: Submission, labels: LabelVersion) -> Predictions | None:
    if submission.checked_against_id != labels.pk:
        return None
    if default_storage.size(submission.stored) != submission.size:
        return None  # no entry counts without its file
    return handover.take(submission, manifest_for(labels, submission.track, submission.phase))


def _reports(
    submission: Submission, labels: LabelVersion, predictions: Predictions
) -> dict[str, Report]:
    by_part = scorers(labels, submission.track, submission.phase)
    spec = labels.specs[submission.track.slug]
    if not spec.scorer:
        return {part: scorer.report(predictions.values) for part, scorer in by_part.items()}
    scored = [(scorer, predictions) for scorer in by_part.values()]
    reports = reports_in_container(submission.phase.challenge.slug, spec, scored)
    return dict(zip(by_part, reports, strict=True))


def _give_up(evaluation: Evaluation, submission: Submission, fault: Exception) -> None:
    if isinstance(fault, ScorerFailure) and evaluation.labels_id == submission.phase.labels_id:
        count_failure(submission)
    if isinstance(fault, Refusal):
        _finish(evaluation, submission, {}, str(fault), is_outdated(fault))
        return
    logger.error("Submission %s could not be scored", submission.pk, exc_info=fault)
    rescoring = evaluation.labels.state == LabelVersion.State.WAITING
    if rescoring and not isinstance(fault, FileNotFoundError):
        # The switch would make this entry fail although it has a score, so the switch must wait.
        evaluation.held().update(due_at=timezone.now() + _PAUSE_IN_RESCORING, tries=0)
    else:
        _finish(evaluation, submission, {}, repr(fault))


def _finish(
    evaluation: Evaluation,
    submission: Submission,
    reports: dict[str, Report],
    error: str = "",
    outdated: bool = False,
) -> None:
    challenge = submission.phase.challenge
    status = Status.FAILED if error else Status.SCORED
    with locked(challenge, shared=True):
        unfinished = Evaluation.objects.filter(pk=evaluation.pk, status=Status.QUEUED)
        now = timezone.now()
        if not unfinished.update(
            status=status, error=error, outdated=outdated, due_at=None, finished_at=now
        ):
            return
        Score.objects.bulk_create(
            score_row(evaluation, part, report) for part, report in reports.items()
        )
        submission.phase.refresh_from_db(fields=["feedback", "published_at", "final_labels"])
        if evaluation.labels_id != submission.phase.labels_id:
            return
        if error:
            fail(challenge, Evaluation.objects.filter(pk=evaluation.pk))
        else:
            Submission.objects.filter(pk=submission.pk).update(status=status)
            announce(submission, reports)
        boards_changed.send(
            None, challenge=challenge, phase_id=submission.phase_id, track_id=submission.track_id
        )
    logger.info("Submission %s is %s", submission.pk, status)
