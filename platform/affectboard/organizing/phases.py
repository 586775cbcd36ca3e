"""Change and publish phases. All but `publish_results` run under the caller's lock on the challenge."""

from django.urls import reverse
from django.utils import timezone

from affectboard_scoring.challenge.definition import PhaseDefinition

from ..accounts.models import User
from ..challenges.changes import locked, log, notify
from ..challenges.models import Challenge, LabelVersion, Phase
from ..core.errors import Conflict
from ..leaderboards.analysis import deciding_board
from ..leaderboards.ranking import rank_now
from ..participation.licences import signers
from ..submissions.models import Status
from ..training.runs import enter_baselines

_IDS_AT_ONCE = 5_000


def require_scoreable(phase: Phase, labels: LabelVersion) -> None:
    for slug, spec in labels.specs.items():
        if phase.split not in spec.splits:
            raise Conflict(
                f"Labels version {labels.number} has no complete {phase.split} labels for the track {slug}."
            )
        if phase.private_share and spec.splits[phase.split].groups < 2:
            raise Conflict(f"The {phase.split} split has too few groups to be divided.")


def save_phase(phase: Phase) -> None:
    try:
        PhaseDefinition(
            **{name: getattr(phase, name) for name in PhaseDefinition.__struct_fields__}
        )
    except ValueError as error:
        raise Conflict(f"{str(error).capitalize()}.") from None
    for labels in phase.challenge.label_versions.filter(state__in=LabelVersion.LIVE):
        require_scoreable(phase, labels)
    if before := Phase.objects.filter(pk=phase.pk).first():
        if before.published_at:
            raise Conflict("Its results are published, so its rules stay as they are.")
        if (before.split, before.private_share) != (phase.split, phase.private_share):
            if before.submissions.exclude(team=None).exists():
                raise Conflict(
                    "Teams have submitted, so its split and private share must stay as they are."
                )
            before.submissions.all().delete()
    elif phase.challenge.phases.filter(slug=phase.slug).exists():
        raise Conflict(f"There is already a phase {phase.slug}.")
    phase.save()


def delete_phase(phase: Phase) -> None:
    if phase.published_at or phase.submissions.exclude(team=None).exists():
        raise Conflict(f"The phase {phase.slug} has entries or results, so it cannot be removed.")
    phase.submissions.all().delete()
    phase.delete()


def rules_changed(challenge: Challenge) -> None:
    enter_baselines(challenge)
    rank_now(challenge)


def publish_results(organizer: User, phase: Phase) -> None:
    """Close the phase if it is still open, and fix its ranking for good."""
    challenge = phase.challenge
    with locked(challenge):
        phase, now = challenge.phases.get(pk=phase.pk), timezone.now()
        if phase.state(now) in ("published", "upcoming"):
            raise Conflict(f"The phase “{phase.title}” is {phase.state(now)}.")
        if challenge.label_versions.filter(state=LabelVersion.State.WAITING).exists():
            raise Conflict(
                "Corrected labels are waiting. Switch to them or discard them first: the ranking will be final."
            )
        if waiting := phase.submissions.filter(status=Status.QUEUED).count():
            raise Conflict(
                f"{waiting} of its submissions are still being scored. Publish in a moment."
            )
        rank_now(challenge)
        phase.published_at, phase.final_labels_id = now, challenge.labels_id
        phase.closes = min(phase.closes or now, now)
        phase.save()
        rank_now(challenge)  # outdates any build that a worker began before this moment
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
    for track in phase.challenge.tracks.all():
        board = deciding_board(phase, track)
        counting = [entry.submission for entry in board.entries] if board else []
        for first in range(0, len(counting), _IDS_AT_ONCE):
            some = counting[first : first + _IDS_AT_ONCE]
            phase.submissions.filter(pk__in=some).update(counted=True)
