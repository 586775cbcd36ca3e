"""Check a prediction file for free, and record it against an attempt."""

import logging
import threading
import uuid
from dataclasses import dataclass, replace
from datetime import datetime
from typing import IO, Any, cast

from django.db import transaction

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.scorer.predictions import check_file
from affectboard_scoring.tables.unpack import too_large

from ..accounts.models import User
from ..challenges.access import current_phase, is_organizer, phase_for, phases_of
from ..challenges.changes import locked, log
from ..challenges.models import Challenge, LabelVersion, Phase, Track
from ..challenges.stored import manifest_for
from ..participation.ledger import Ledger
from ..participation.licences import require_admitted
from ..participation.models import Team
from ..participation.teams import require_qualified, require_team
from ..runtime import storage
from ..runtime.errors import Conflict, Denied, Unavailable
from ..runtime.rates import Rate
from ..runtime.text import clean_line
from .evaluation import queue_evaluations
from .models import Status, Submission

logger = logging.getLogger(__name__)
CHECKS = Rate("checked or submitted files", 120, "minute")
# More uploads at once would only share the same cores, and each holds its parsed file in memory.
_turn = threading.Semaphore(2)


@dataclass(frozen=True)
class Upload:
    user: User
    track: Track
    file: IO[bytes]
    name: str
    size: int
    received_at: datetime  # the end of the upload, which is what a deadline is held against
    phase: str = ""  # by default, the one that is open
    description: str = ""


@dataclass(frozen=True)
class Checked:
    ledger: Ledger
    phase: Phase
    labels: LabelVersion
    fingerprint: str
    warnings: list[Problem]
    repeat_of: Submission | None


def _entitled_team(user: User, challenge: Challenge) -> Team:
    require_admitted(user, challenge)
    team = require_team(user, challenge)
    require_qualified(team)
    return team


def _earlier(team: Team, track: Track, phase: Phase, fingerprint: str) -> Submission | None:
    same = team.submissions.filter(track=track, phase=phase, fingerprint=fingerprint)
    return same.exclude(status=Status.FAILED).order_by("pk").first()


def superseded(repeat: Submission) -> list[Problem]:
    """A repeat is no new entry, so it does not become the last one."""
    others = Submission.objects.filter(
        team=repeat.team_id, track=repeat.track_id, phase=repeat.phase_id
    )
    last = (
        others.filter(phase__counts=Phase.Counts.LAST)
        .exclude(status=Status.FAILED)
        .order_by("received_at")
        .last()
    )
    if last in (None, repeat):
        return []
    cause = f"The last entry counts in this phase, and that is still submission {last and last.pk}"
    return [
        Problem(
            "not_last",
            cause,
            "To make these predictions count, change a value slightly and spend an attempt.",
        )
    ]


def check(upload: Upload) -> Checked:
    """Raises `Refusal` for a faulty file. Nothing is stored or spent, and no label is read."""
    with _turn:
        return _check(upload)


def _check(upload: Upload) -> Checked:
    challenge = upload.track.challenge
    ledger = Ledger(_entitled_team(upload.user, challenge))
    phase = phase_for(upload.track, upload.phase, upload.received_at, ledger.extensions)
    CHECKS.spend(upload.user.pk)
    labels = cast(LabelVersion, challenge.labels)
    try:
        manifest = manifest_for(labels, upload.track, phase)
    except OSError as error:
        raise Unavailable(
            "The site cannot read its files just now. Nothing was spent; try again."
        ) from error
    if upload.size > manifest.limits.size:
        raise too_large(manifest.limits.size)
    upload.file.seek(0)
    try:
        predictions = check_file(manifest, upload.file)
    except Refusal as refusal:
        tests = [other for other in phases_of(upload.track) if other.on_test_set]
        if upload.phase or phase in tests or not tests or refusal.problems[0].code != "other_split":
            raise
        # Test predictions while only validation is open: what their sender needs to hear is
        # that it is too late.
        return _check(replace(upload, phase=current_phase(tests, upload.received_at).slug))
    fingerprint = predictions.fingerprint
    repeat_of = _earlier(ledger.team, upload.track, phase, fingerprint)
    warnings = predictions.warnings + (superseded(repeat_of) if repeat_of else [])
    return Checked(ledger, phase, labels, fingerprint, warnings, repeat_of)


def _require_acceptable(checked: Checked, upload: Upload) -> None:
    checked.ledger.require_open(checked.phase, upload.received_at)
    checked.ledger.require_attempt(checked.phase, upload.track, upload.received_at)


def obstacle(checked: Checked, upload: Upload) -> str | None:
    """Why this valid file could not be submitted now."""
    try:
        _require_acceptable(checked, upload)
    except Denied as denied:
        return None if checked.repeat_of else str(denied)
    return None


def submit(upload: Upload) -> tuple[Submission, bool]:
    """Returns the submission, and whether it is new.

    A repeat gets the earlier one, even at the cap or too late.
    """
    description = clean_line(upload.description, "description", 500, required=False)
    with _turn:
        checked = _check(upload)
        if checked.repeat_of:
            return checked.repeat_of, False
        _require_acceptable(checked, upload)
        # The file is safe before the record names it, and a slow store holds no lock.
        stored = storage.put(
            f"submissions/{upload.track.challenge.slug}/{uuid.uuid4().hex}", upload.file
        )
        fields = {"stored": stored, "description": description, "file_name": file_name(upload.name)}
        return _record(upload, checked, fields)


def file_name(name: str) -> str:
    return clean_line(name[-150:], "file's name", required=False) or "predictions.csv"


def _record(upload: Upload, checked: Checked, fields: dict[str, Any]) -> tuple[Submission, bool]:
    challenge = upload.track.challenge
    track = upload.track
    with locked(challenge, shared=True):
        try:
            team = _locked(_entitled_team(upload.user, challenge))
            phase = phase_for(track, checked.phase.slug)
            if earlier := _earlier(team, track, phase, checked.fingerprint):
                storage.discard(fields["stored"])
                return earlier, False
            ledger = Ledger(team)
            ledger.require_open(phase, upload.received_at)
            submission = team.submissions.create(
                track=track,
                phase=phase,
                user=upload.user,
                by_organizer=is_organizer(upload.user, challenge),
                checked_against=checked.labels,
                size=upload.size,
                fingerprint=checked.fingerprint,
                warnings=[str(warning) for warning in checked.warnings],
                received_at=upload.received_at,
                **fields,
            )
            ledger.spend(phase, track, submission.pk, upload.received_at)
            queue_evaluations(submission)
        except Exception:
            # Only before the commit: once that is sent, the record may exist even if the reply
            # is lost.
            storage.discard(fields["stored"])
            raise
        transaction.on_commit(
            lambda: logger.info(
                "Submission %s to %s/%s is recorded", submission.pk, challenge.slug, track.slug
            )
        )
    return submission, True


def _locked(team: Team) -> Team:
    list(Team.objects.select_for_update(no_key=True).filter(pk=team.pk).values_list("pk"))
    return team


def retry(user: User, submission: Submission) -> None:
    """Score a failed submission after all. It keeps its time, and takes an attempt again."""
    challenge = submission.phase.challenge
    CHECKS.spend(user.pk)
    with locked(challenge):
        submission.refresh_from_db(fields=["status", "team"])
        team = submission.team
        phase = challenge.phases.get(pk=submission.phase_id)
        if submission.status != Status.FAILED:
            raise Conflict("Only a failed submission can be scored again.")
        if phase.published_at:
            raise Conflict(f"The results of “{phase.title}” are published.")
        if team:
            require_qualified(team)
            if earlier := _earlier(team, submission.track, phase, submission.fingerprint):
                raise Conflict(f"The same predictions were sent again, as submission {earlier.pk}.")
            Ledger(team).spend(phase, submission.track, submission.pk, submission.received_at)
        submission.status = Status.QUEUED
        submission.save(update_fields=["status"])
        submission.evaluations.filter(labels__state__in=LabelVersion.LIVE).delete()
        queue_evaluations(submission)
        log(challenge, user, "queued a failed submission", f"number {submission.pk}")
