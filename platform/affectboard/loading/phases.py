"""Change phases, under the caller's lock on the challenge."""

from affectboard_scoring.challenge.definition import PhaseDefinition
from affectboard_scoring.sandbox import Limits

from ..challenges.models import Challenge, LabelVersion, Phase
from ..challenges.seals import seal_splits
from ..challenges.zones import zone_name
from ..leaderboards.rebuilding import rank_now
from ..runtime.containers import require_allowed
from ..runtime.errors import Conflict
from ..training.runs import enter_baselines

# Of a phase. Reading a board applies these, or they have nothing to do with boards.
_NOT_ON_BOARDS = frozenset(
    {"title", "opens", "closes", "zones", "cap", "daily_cap", "feedback", "detailed_scores"}
)


def require_scoreable(phase: Phase, labels: LabelVersion) -> None:
    for slug, spec in labels.specs.items():
        if not phase.has(slug):
            continue
        if phase.split not in spec.splits:
            raise Conflict(
                f"Labels version {labels.number} has no complete "
                f"{phase.split} labels for the track {slug}."
            )
        if phase.private_share and spec.splits[phase.split].groups < 2:
            raise Conflict(f"The {phase.split} split has too few groups to be divided.")
        if phase.takes_code and not phase.published_at:
            what = f"The phase {phase.slug} takes code, which for the track {slug}"
            require_allowed(what, spec.sandbox.image, Limits.of(spec.sandbox))


def save_phase(phase: Phase) -> None:
    in_force = phase.challenge.label_versions.get(state=LabelVersion.State.IN_FORCE)
    phase.withholds_labels = in_force.withholds(phase.split)
    values = {name: getattr(phase, name) for name in PhaseDefinition.__struct_fields__}
    try:
        PhaseDefinition(**values).settle(phase.withholds_labels)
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
        if before.takes != phase.takes and before.submissions.exclude(team=None).exists():
            raise Conflict(f"Teams have submitted, so it must go on taking {before.takes}.")
        _drop_tracks(before, phase.tracks)
    elif phase.challenge.phases.filter(slug=phase.slug).exists():
        raise Conflict(f"There is already a phase {phase.slug}.")
    _note_zones(phase, before or Phase())
    phase.save()


def _note_zones(phase: Phase, before: Phase) -> None:
    """The database gives every date back in UTC, so only a new one still has its zone."""
    for name in Phase.DATES:
        moment = getattr(phase, name)
        if moment and moment != getattr(before, name):
            phase.zones[name] = zone_name(moment)


def _drop_tracks(phase: Phase, kept: list[str]) -> None:
    leaving = phase.submissions.exclude(track__slug__in=kept) if kept else phase.submissions.none()
    if entry := leaving.exclude(team=None).first():
        raise Conflict(f"Teams have submitted to the track {entry.track.slug}, so it must stay.")
    leaving.delete()


def delete_phase(phase: Phase) -> None:
    if phase.published_at or phase.submissions.exclude(team=None).exists():
        raise Conflict(f"The phase {phase.slug} has entries or results, so it cannot be removed.")
    phase.submissions.all().delete()
    phase.delete()


def board_rules(challenge: Challenge) -> object:
    """While these stay the same, an edit or a reload need not rank."""
    names = {field.name for field in Phase._meta.concrete_fields} - _NOT_ON_BOARDS - {"loaded"}
    return (
        Challenge.objects.values("labels", "boards").get(pk=challenge.pk),
        list(challenge.phases.values(*names)),
        list(challenge.tracks.values()),
    )


def rules_changed(challenge: Challenge, rank: bool = True) -> None:
    """To `rank` holds uploads for seconds where there are thousands of teams."""
    seal_splits(challenge)
    enter_baselines(challenge)
    if rank:
        rank_now(challenge)
