"""Try a zip for free, or submit it against an attempt."""

import logging
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, cast

from django.db.models import QuerySet
from django.utils import timezone

from affectboard_scoring.sandbox import Limits

from ..accounts.models import User
from ..challenges.access import current_phase, is_organizer, phase_for, phases_of
from ..challenges.changes import locked
from ..challenges.models import LabelVersion, Phase, Track
from ..challenges.releases import releases
from ..participation.ledger import Ledger
from ..participation.models import Team
from ..runtime.containers import require_allowed
from ..runtime.errors import Conflict, Denied, Invalid, Missing, Unavailable
from ..runtime.rates import Rate
from ..runtime.text import clean_line
from ..submissions.answers import Answers, completed, fields_in
from ..submissions.intake import (
    CHECKS,
    Sent,
    earlier_sending,
    entitled_team,
    file_name,
    locked_team,
    require_acceptable,
)
from ..submissions.models import Submission
from ..submissions.staging import TIME_TO_CONFIRM
from .inputs import is_for_training
from .models import Code, Run
from .turns import queue_run

logger = logging.getLogger(__name__)
TRIALS = Rate("trials", 20, "hour")
LONGEST_TRIAL = 300.0
_LONGEST_LOG = 200_000
_TRIALS_KEPT = 30


class TakesFiles(Conflict):
    code = "takes_files"


class Tried(NamedTuple):
    trial: Run
    new: bool


def limits_of(labels: LabelVersion, track: Track, trial: bool = False) -> Limits:
    limits = replace(Limits.of(labels.specs[track.slug].sandbox), log=_LONGEST_LOG)
    return replace(limits, seconds=min(limits.seconds, LONGEST_TRIAL)) if trial else limits


def code_phase(track: Track, slug: str, ledger: Ledger | None = None) -> Phase:
    """The named phase, or else the current one of those that take code."""
    if slug:
        phase = phase_for(track, slug)
    else:
        phases = phases_of(track)
        taking = [phase for phase in phases if phase.takes_code]
        phase = current_phase(taking or phases, extensions=ledger.extensions if ledger else None)
    if not phase.takes_code:
        raise TakesFiles(f"The phase “{phase}” takes prediction files, not code.")
    return phase


def _team_of(user: User, code: Code, track: Track) -> Team:
    """Under the challenge's lock. The zip may have gone or changed teams since it was found."""
    team = locked_team(entitled_team(user, track.challenge))
    damage = team.zips.filter(pk=code.pk).values_list("damage", flat=True).first()
    if damage is None:
        raise Missing("Your team no longer has that zip. Upload it again.")
    if damage:
        raise Invalid(damage)
    return team


def require_runnable(track: Track) -> None:
    """The operator may have changed the settings since the phase was made."""
    labels = cast(LabelVersion, track.challenge.labels)
    image = labels.specs[track.slug].sandbox.image
    try:
        require_allowed("Code for this track", image, limits_of(labels, track))
    except Invalid as invalid:
        raise Unavailable(f"{invalid} Nothing was spent.") from None


def trials_of(team: Team) -> QuerySet[Run]:
    """The newest first."""
    return Run.objects.filter(code__team=team, submission=None).order_by("-pk")


def require_triable(ledger: Ledger, phase: Phase) -> None:
    """A trial's log can show its inputs, so participants must have those already."""
    if phase.state(extended_to=ledger.deadline(phase)) in ("closed", "published"):
        raise Denied(f"The phase “{phase}” is closed.")
    labels = cast(LabelVersion, phase.challenge.labels)
    for release in releases(phase.challenge):
        if not release.released and is_for_training(release.file, labels):
            raise Denied(f"A trial needs {release.file.name}, which is released {release.when}.")


def try_code(user: User, code: Code, track: Track, phase_slug: str = "") -> Tried:
    with locked(track.challenge, shared=True):
        team = _team_of(user, code, track)
        ledger = Ledger(team)
        phase = code_phase(track, phase_slug, ledger)
        require_triable(ledger, phase)
        if waiting := trials_of(team).exclude(due_at=None).first():
            if (waiting.code_id, waiting.track_id) == (code.pk, track.pk):
                return Tried(waiting, False)
            raise Conflict("Your team's last trial has not ended. A team has one at a time.")
        require_runnable(track)
        TRIALS.spend(team.pk)
        oldest = list(trials_of(team).values_list("pk", flat=True)[_TRIALS_KEPT - 1 :])
        Run.objects.filter(pk__in=oldest).delete()
        return Tried(queue_run(code, track, phase), True)


def counting_time(code: Code, ledger: Ledger, phase: Phase, now: datetime) -> datetime:
    """At a deadline, the end of the upload decides, not the click after it."""
    deadline = ledger.deadline(phase)
    late = deadline and deadline < now <= code.received_at + TIME_TO_CONFIRM
    return code.received_at if late else now


def require_submittable(ledger: Ledger, phase: Phase, track: Track, at: datetime) -> None:
    require_acceptable(ledger, phase, [track], at)
    require_runnable(track)


def submit_code(
    user: User,
    code: Code,
    track: Track,
    phase_slug: str = "",
    description: str = "",
    answers: Answers | None = None,
    now: datetime | None = None,
) -> Sent:
    """A repeat is known by its zip, never by its output, and gets the earlier submission."""
    challenge, now = track.challenge, now or timezone.now()
    description = clean_line(description, "description", 500, required=False)
    CHECKS.spend(user.pk)
    with locked(challenge, shared=True):
        team = _team_of(user, code, track)
        ledger = Ledger(team)
        phase = code_phase(track, phase_slug, ledger)
        if earlier := earlier_sending(team, track, phase, code.digest):
            return Sent(earlier, False)
        at = counting_time(code, ledger, phase, now)
        require_submittable(ledger, phase, track, at)
        submission = draft_of(code, track, phase)
        submission.user, submission.by_organizer = user, is_organizer(user, challenge)
        submission.description, submission.received_at = description, at
        submission.answers = completed(fields_in(phase), answers or {}, {})
        submission.team = team
        submission.save()
        ledger.spend(phase, track, submission.pk, at)
        queue_run(code, track, phase, submission)
    logger.info("Submission %s to %s/%s is recorded", submission.pk, challenge.slug, track.slug)
    return Sent(submission, True)


def draft_of(code: Code, track: Track, phase: Phase) -> Submission:
    """It has no file until the code has written one."""
    return Submission(
        track=track,
        phase=phase,
        checked_against_id=phase.labels_id,
        file_name=file_name(code.file_name),
        fingerprint=code.digest,
        size=0,
    )
