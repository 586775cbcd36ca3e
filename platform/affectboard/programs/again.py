"""Run teams' code again at no cost to them: on a new test set, or on corrected inputs."""

from functools import cache

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from affectboard_scoring.contract.problems import counted

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.models import Challenge, LabelVersion, Phase, Track
from ..leaderboards.analysis import deciding_board
from ..leaderboards.rebuilding import rank_now
from ..participation.ledger import Ledger
from ..participation.models import Team
from ..runtime.errors import Conflict, Invalid
from ..submissions.evaluation import forget_output
from ..submissions.models import Status, Submission
from .inputs import inputs_digest
from .sending import draft_of, require_runnable
from .turns import queue_again, queue_run

_KEPT = ("team_id", "user_id", "by_organizer", "description", "answers", "received_at")


def run_counting_entries(organizer: User, source: Phase, target: Phase) -> int:
    """Enter each team's counting code in another phase. Returns how many runs that starts.

    Doing it twice starts only those that are missing, or that failed by a fault of ours.
    """
    challenge = source.challenge
    with locked(challenge):
        source, target = (challenge.phases.get(pk=one.pk) for one in (source, target))
        _require_possible(source, target)
        rank_now(challenge)
        tracks = [track for track in source.own_tracks() if target.has(track.slug)]
        if not tracks:
            raise Invalid("Those two phases have no track in common.")
        started = sum(_enter(source, target, track) for track in tracks)
        if started:
            detail = f"{counted(started, 'entry', 'entries')} of {source.slug} in {target.slug}"
            log(challenge, organizer, "ran entries again", detail)
    return started


def _require_possible(source: Phase, target: Phase) -> None:
    if not (source.takes_code and target.takes_code) or source.split == target.split:
        raise Invalid("Choose two phases that take code, on different splits.")
    if target.published_at:
        raise Conflict(f"The results of “{target}” are published.")
    if source.state() not in ("closed", "published"):
        raise Conflict(f"The phase “{source}” is not closed, so its entries may still change.")
    if team := _team_with_more_time(source):
        raise Conflict(
            f"The deadline of {team} in “{source}” is extended, so its entries may still change. "
            "Wait for that deadline, or withdraw the extension."
        )
    if waiting := source.submissions.filter(status=Status.QUEUED).count():
        raise Conflict(f"{counted(waiting, 'entry', 'entries')} of “{source}” must end first.")


def _team_with_more_time(phase: Phase) -> Team | None:
    """It would get a second entry on the new test set, once it had sent a better one."""
    for ruling in phase.rulings.filter(closes__gt=timezone.now(), team__disqualified_at=None):
        if phase.state(extended_to=Ledger(ruling.team).deadline(phase)) == "open":
            return ruling.team
    return None


def _enter(source: Phase, target: Phase, track: Track) -> int:
    require_runnable(track)
    board = deciding_board(source, track)
    counting = {entry.submission for entry in board.entries if entry.team} if board else set()
    there = target.submissions.filter(track=track)
    entered = set(there.exclude(status=Status.FAILED).values_list("team", "fingerprint"))
    failed = {
        (one.team_id, one.fingerprint): one
        for one in there.filter(status=Status.FAILED, run_again=True)
    }
    scored = source.submissions.filter(track=track, status=Status.SCORED).exclude(team=None)
    started = 0
    for original in scored.select_related("code_run__code").defer("code_run__log").order_by("pk"):
        key = (original.team_id, original.fingerprint)
        if original.pk not in counting or key in entered:
            continue
        started += 1
        if key in failed:
            _start_over(failed[key])
            continue
        code = original.code_run.code
        copy = draft_of(code, track, target)
        for name in _KEPT:
            setattr(copy, name, getattr(original, name))
        copy.run_again = True
        copy.save()
        queue_run(code, track, target, copy, bulk=True)
    return started


def _start_over(submission: Submission) -> None:
    forget_output(submission)
    Submission.objects.filter(pk=submission.pk).update(status=Status.QUEUED)
    queue_again(submission, bulk=True)


def progress(phase: Phase) -> dict[str, int]:
    """Of the entries that were run again in it."""
    return phase.submissions.filter(run_again=True).aggregate(
        total=Count("pk"),
        ended=Count("pk", filter=~Q(status=Status.QUEUED)),
        scored=Count("pk", filter=Q(status=Status.SCORED)),
        failed=Count("pk", filter=Q(status=Status.FAILED)),
    )


def _ended_runs(challenge: Challenge) -> QuerySet[Submission]:
    """One that crashed may have met the very clip that is corrected."""
    return Submission.objects.filter(
        phase__challenge=challenge,
        phase__published_at=None,
        code_run__due_at=None,
        code_run__code__damage="",
    ).exclude(status=Status.FAILED)


def outdated_by(labels: LabelVersion) -> list[Submission]:
    """The submissions whose code ran on other inputs than those of `labels`."""
    digest = cache(inputs_digest)
    found = _ended_runs(labels.challenge).filter(track__slug__in=list(labels.tracks))
    return [
        one
        for one in found.prefetch_related("track", "phase__challenge", "checked_against")
        if digest(one.checked_against, one.track, one.phase) != digest(labels, one.track, one.phase)
    ]


def run_on_new_inputs(labels: LabelVersion) -> None:
    """Once `labels` are in force, under the challenge's lock."""
    for submission in outdated_by(labels):
        _start_over(submission)
