"""Publish a phase's results."""

from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from ..accounts.models import User
from ..challenges.changes import locked, log, notify
from ..challenges.models import LabelVersion, Phase
from ..leaderboards.analysis import deciding_board
from ..leaderboards.rebuilding import rank_again, rank_stale
from ..papers.call import apply_rule
from ..participation.licences import signers
from ..runtime.errors import Conflict
from ..submissions.models import Status

_IDS_AT_ONCE = 5_000


def _require_ready(phase: Phase, seen_closed: bool) -> None:
    state = phase.state()
    if seen_closed and state == "open":
        raise Conflict(
            f"“{phase.title}” is open again, so nothing was published. "
            "Its deadline changed after you opened that page."
        )
    if state in ("published", "upcoming"):
        raise Conflict(f"The phase “{phase.title}” is {state}.")
    if phase.challenge.label_versions.filter(state=LabelVersion.State.WAITING).exists():
        raise Conflict(
            "Corrected labels are waiting. "
            "Switch to them or discard them first: the ranking will be final."
        )
    if waiting := phase.submissions.filter(status=Status.QUEUED).count():
        if phase.takes_code:
            raise Conflict(
                f"{waiting} of its submissions have yet to run or be scored. "
                "Wait for them, or stop them under Code."
            )
        raise Conflict(f"{waiting} of its submissions are still being scored. Publish in a moment.")


def publish_results(organizer: User, phase: Phase, seen_closed: bool = False) -> None:
    """Close the phase if it is still open, and fix its ranking for good."""
    challenge = phase.challenge
    _require_ready(get_object_or_404(challenge.phases, pk=phase.pk), seen_closed)
    rank_again(challenge, only=phase)  # before the lock, so that uploads do not wait for it
    with locked(challenge):
        phase = get_object_or_404(challenge.phases, pk=phase.pk)
        _require_ready(phase, seen_closed)
        apply_rule(phase)
        rank_stale(challenge, only=phase)
        now = timezone.now()
        phase.published_at = now
        phase.final_labels_id = challenge.labels_id
        phase.closes = min(phase.closes or now, now)
        phase.save()
        rank_again(challenge, only=phase)  # outdates any build that a worker has begun
        _mark_counted(phase)
        log(challenge, organizer, "published results", phase.title)
        boards = f"{reverse('overview', args=[challenge.slug])}?phase={phase.slug}"
        notify(
            challenge,
            signers(challenge),
            f"The results of {phase.title} are out",
            "The ranking is final.",
            boards,
        )


def _mark_counted(phase: Phase) -> None:
    for track in phase.own_tracks():
        board = deciding_board(phase, track)
        counting = [entry.submission for entry in board.entries] if board else []
        for first in range(0, len(counting), _IDS_AT_ONCE):
            some = counting[first : first + _IDS_AT_ONCE]
            phase.submissions.filter(pk__in=some).update(counted=True)
