"""Ask for baseline runs, and put finished ones on the boards.

None of this loads the code that trains.
"""

from collections.abc import Sequence
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils import timezone

from affectboard_baselines.options import Options
from affectboard_baselines.system import TEXT, System, options_for
from affectboard_baselines.systems import SYSTEMS, default_systems, in_order
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.splits import VALIDATION

from ..accounts.models import User
from ..challenges.access import Viewer, find_challenge
from ..challenges.changes import boards_changed, locked, log
from ..challenges.models import Challenge, LabelVersion, Track
from ..challenges.specs import StoredTrack
from ..runtime.errors import Conflict, Invalid
from ..runtime.jobs import wake_worker
from ..submissions.evaluation import queue_evaluations
from ..submissions.models import Evaluation
from .models import BaselineRun


def system_names() -> list[str]:
    return list(SYSTEMS)


def needs_of(system: str) -> str:
    """In words, the tracks that a system suits."""
    return SYSTEMS[system].needs


def run_options(systems: Sequence[str], assignments: Sequence[str] = (), **flags: Any) -> Options:
    """A form's or a command's values, checked against the systems that will run."""
    return options_for([SYSTEMS[name] for name in systems], assignments, **flags)


def _given(labels: LabelVersion, track: Track) -> tuple[StoredTrack, list[str], bool]:
    """What a system gets: the track, its media, and whether it has validation labels."""
    spec = labels.specs[track.slug]
    media = [*spec.media, TEXT] if spec.has_texts else spec.media
    return spec, media, VALIDATION in spec.splits and not labels.withholds(VALIDATION)


def suitable_systems(labels: LabelVersion, track: Track) -> list[System]:
    return in_order([one for one in SYSTEMS.usable() if one.fits(*_given(labels, track))])


def system_on(labels: LabelVersion, track: Track, system: str) -> System:
    """A system may have a recipe of its own for each layout of track."""
    spec, media, _ = _given(labels, track)
    return SYSTEMS[system].way_for(spec, media) or SYSTEMS[system]


def plan(
    challenge: Challenge, systems: Sequence[str], tracks: Sequence[str]
) -> list[tuple[Track, str]]:
    """The named systems, or else all that need no download, on each track that they suit.

    Quick systems come first, and those that combine others last.
    """
    if unknown := set(systems) - set(SYSTEMS):
        raise Invalid(
            f"There is no system {listed(sorted(unknown))}. The systems are: {listed(SYSTEMS)}."
        )
    named = [SYSTEMS[name] for name in systems]  # says why, if a package's system does not load
    labels = LabelVersion.objects.get(pk=challenge.labels_id or 0)
    wanted = {
        track: [one for one in named if one.fits(*_given(labels, track))]
        if named
        else default_systems(*_given(labels, track))
        for track in challenge.tracks.all()
        if not tracks or track.slug in tracks
    }
    return [
        (track, system.name)
        for system in in_order(SYSTEMS.usable())
        for track, chosen in wanted.items()
        if system in chosen
    ]


def described(system: System, options: Options) -> dict[str, Any]:
    """The fields of a run that say what it is."""
    return {
        "system": system.name,
        "system_title": system.title,
        "recipe": system.recipe,
        "from_paper": system.paper,
        "options": options.as_json(),
        "departures": system.departures(options),
    }


def request_run(
    actor: User | None, track: Track, system: str, options: Options, queue: bool
) -> BaselineRun:
    """A run that is already on its way is not asked for twice."""
    challenge = track.challenge
    with locked(challenge):
        alike = track.runs.filter(system=system, labels=challenge.labels_id or 0)
        for run in alike.filter(due_at__isnull=False):
            if run.options == options.as_json():
                return run
        for ended in alike.exclude(status=BaselineRun.Status.DONE).filter(due_at=None):
            # One that was stopped with other settings can still be resumed.
            if ended.options == options.as_json() or ended.status != ended.Status.STOPPED:
                ended.delete()
        labels = LabelVersion.objects.get(pk=challenge.labels_id or 0)
        fields = described(system_on(labels, track, system), options)
        run = track.runs.create(**fields, labels=labels)
        log(challenge, actor, "started a baseline", f"{run.title} on {track.title}")
        if queue:
            wake_worker(run)
            return run
        return BaselineRun.claim(run.pk) or run


def stop_run(actor: User | None, run: BaselineRun) -> bool:
    """Returns whether it was still on its way. Its checkpoint stays, so that it can be resumed."""
    unfinished = BaselineRun.objects.filter(pk=run.pk, due_at__isnull=False)
    now = timezone.now()
    if not unfinished.update(status=BaselineRun.Status.STOPPED, due_at=None, finished_at=now):
        return False
    log(run.track.challenge, actor, "stopped a baseline", f"{run.title} on {run.track.title}")
    return True


def resume_run(actor: User, run: BaselineRun) -> None:
    """Ask again for a run that was stopped or has failed, with the same settings."""
    challenge = run.track.challenge
    with locked(challenge):
        ended = (BaselineRun.Status.STOPPED, BaselineRun.Status.FAILED)
        if not run.track.runs.filter(pk=run.pk, status__in=ended).delete()[0]:
            raise Conflict("That run is not stopped, so there is nothing to resume.")
        if not plan(challenge, [run.system], [run.track.slug]):
            raise Conflict(f"{run.system_title} no longer suits {run.track.title}.")
        request_run(actor, run.track, run.system, Options(**run.options), queue=True)


def may_be_official(system: str) -> bool:
    """A system whose package is gone may still have a run on the boards."""
    return all(one.official for one in SYSTEMS.usable() if one.name == system)


def name_official(actor: User | None, track: Track, system: str) -> None:
    """With no system, the best one from the papers is the official baseline again."""
    if not may_be_official(system):
        raise Invalid(f"{system} can never be the official baseline.")
    challenge = track.challenge
    with locked(challenge):
        run = track.runs.filter(system=system, current=True).first()
        if system and run is None:
            raise Conflict(f"{system} has no finished run on {track.title}.")
        others = challenge.tracks.filter(pk=track.pk).exclude(official_system=system)
        if others.update(official_system=system):
            named = run.system_title if run else "the best system from the papers"
            log(challenge, actor, "named the official baseline", f"{named} on {track.title}")
            boards_changed.send(None, challenge=challenge)


def register(run: BaselineRun) -> None:
    """Let a finished run stand for its system, if it may. Call it under the challenge's lock."""
    current = run.track.runs.filter(system=run.system, current=True).first()
    if current and current.chosen and current.labels_id == run.labels_id:
        return
    if current and run.departures and not current.departures:
        return  # a trial must not move the bar that entries are held against
    _make_current(run, chosen=False)


def choose_run(organizer: User, run: BaselineRun) -> None:
    """The choice holds until the data changes and the system is trained again."""
    challenge = run.track.challenge
    with locked(challenge):
        _make_current(run, chosen=True)
        log(challenge, organizer, "chose a baseline run", f"{run.title} on {run.track.title}")


def _make_current(run: BaselineRun, chosen: bool) -> None:
    run.track.runs.filter(system=run.system).update(current=False, chosen=False)
    run.track.runs.filter(pk=run.pk).update(current=True, chosen=chosen)
    enter_baselines(run.track.challenge)
    boards_changed.send(None, challenge=run.track.challenge)


def enter_baselines(challenge: Challenge) -> None:
    """Submit the current runs' predictions to each phase that lacks them.

    They are scored like a team's.
    """
    current = BaselineRun.objects.filter(track__challenge=challenge, current=True)
    for run in current.select_related("track"):
        for phase in challenge.phases.filter(published_at=None).exclude(submissions__run=run):
            file = run.files.get(f"{phase.split}.csv")
            if file and phase.has(run.track.slug):
                submission = run.submissions.create(
                    track=run.track,
                    phase=phase,
                    checked_against_id=run.labels_id,
                    stored=file["stored"],
                    file_name=f"{run.system}-{phase.split}.csv",
                    size=file["size"],
                    fingerprint=file["sha256"],
                )
                queue_evaluations(submission)


def unscored_baselines(challenge: Challenge) -> list[int]:
    waiting = Evaluation.objects.filter(
        submission__run__track__challenge=challenge, due_at__isnull=False
    )
    return list(waiting.values_list("pk", flat=True))


def find_run(viewer: Viewer, slug: str, pk: int) -> BaselineRun:
    finished = BaselineRun.objects.filter(
        track__challenge=find_challenge(viewer, slug), status=BaselineRun.Status.DONE
    )
    return get_object_or_404(finished.select_related("track__challenge"), pk=pk)
