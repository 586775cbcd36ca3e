"""What a viewer may know of a run. Of a submission's, its team learns only how far it is."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.http import Http404
from django.shortcuts import get_object_or_404

from ..accounts.models import User
from ..challenges.access import is_organizer
from ..challenges.models import Challenge, LabelVersion, Track
from ..participation.teams import team_of
from ..runtime.containers import image_for
from ..runtime.errors import Denied, Missing
from ..submissions.models import Submission
from .models import Code, Run
from .sending import limits_of
from .turns import places_in_line


@dataclass(frozen=True)
class Details:
    """All of a run: of a trial for its team, and of any for organizers."""

    id: int
    code: int
    track: str
    status: str
    place: int | None
    split: str
    items: int | None
    seconds: float | None
    log: str
    problems: list[str]
    warnings: list[str]
    error: str  # empty but for organizers

    @property
    def unfinished(self) -> bool:
        return self.status in (Run.Status.QUEUED, Run.Status.RUNNING)


@dataclass(frozen=True)
class ShownRun:
    code: Code
    state: str  # waiting, running or ended
    place: int | None
    seconds: int | None  # coarse, and only if the phase shows it
    details: Details | None = field(default=None)


def details_of(run: Run, organizer: bool = False, place: int | None = None) -> Details:
    if run.submission_id and not organizer:
        raise Denied("Only organizers see the details of a submission's run.")
    place = place or places_in_line([run]).get(run.pk)
    return Details(
        run.pk,
        run.code_id,
        run.track.slug,
        Run.Status.QUEUED if place else run.status,  # its worker may have died
        place,
        run.split,
        run.items,
        run.seconds,
        run.log,
        run.problems,
        run.warnings,
        run.error if organizer else "",
    )


def find_trial(user: User, challenge: Challenge, pk: int) -> Details:
    """For its team and the organizers."""
    run = get_object_or_404(Run, pk=pk, phase__challenge=challenge, submission=None)
    organizer = is_organizer(user, challenge)
    if not organizer and run.code.team != team_of(user, challenge):
        raise Http404
    return details_of(run, organizer)


def runs_for(submissions: Iterable[Submission], organizer: bool) -> dict[int, ShownRun]:
    """By submission id, of those that are code. The viewer is an organizer or of their team."""
    by_id = {one.pk: one for one in submissions if one.is_code}
    if not by_id:
        return {}
    found = Run.objects.filter(submission__in=list(by_id)).select_related("code", "track")
    runs = {run.submission_id or 0: run for run in (found if organizer else found.defer("log"))}
    waiting = places_in_line(list(runs.values()))
    shown = {}
    for pk, run in runs.items():
        place, submission = waiting.get(run.pk), by_id[pk]
        shown[pk] = ShownRun(
            run.code,
            "ended" if run.due_at is None else "waiting" if place else "running",
            place,
            submission.run_seconds if submission.phase.shows_run_time else None,
            details_of(run, organizer, place) if organizer else None,
        )
    return shown


def require_file(submission: Submission, organizer: bool) -> None:
    """The output of a team's code could hold the very inputs."""
    if submission.is_code and not organizer:
        raise Denied("Your code wrote this file from inputs that teams do not get.")
    if not submission.stored:
        raise Missing("This code has written no prediction file.")


@dataclass(frozen=True)
class Allowance:
    """What a run of a track gets."""

    image: str
    memory_mb: int
    seconds: float
    trial_seconds: float
    cores: int
    gpu: bool


def allowance(track: Track) -> Allowance:
    labels = LabelVersion.objects.get(pk=track.challenge.labels_id or 0)
    limits = limits_of(labels, track)
    return Allowance(
        image_for(labels.specs[track.slug].sandbox.image),
        limits.memory >> 20,
        limits.seconds,
        limits_of(labels, track, trial=True).seconds,
        limits.cores,
        limits.gpu,
    )
