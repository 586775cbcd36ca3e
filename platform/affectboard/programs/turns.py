"""The line in which runs wait. A team has one run under way, and then goes to the back.

So many runs of one team hold up nobody. Nor can a trial, whose log the team reads, listen to the
team's test run through the machine that they would share.
"""

from collections import Counter
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from affectboard_scoring.sandbox import Limits

from ..challenges.models import LabelVersion, Phase, Track
from ..participation.models import Team
from ..runtime.containers import queue_for_code
from ..runtime.jobs import wake_worker
from ..submissions.evaluation import run_wanted
from ..submissions.models import Submission
from .models import Code, Run


class Waiting(NamedTuple):
    bulk: bool
    round: int  # how many of its team's runs come first
    age: int
    pk: int
    team: int


def queue_run(
    code: Code, track: Track, phase: Phase, submission: Submission | None = None, bulk: bool = False
) -> Run:
    """Its message says only that there is work: a worker takes whichever run is next."""
    labels = LabelVersion.objects.get(pk=phase.labels_id)
    run = code.runs.create(
        track=track,
        phase=phase,
        submission=submission,
        on_queue=queue_for_code(Limits.of(labels.specs[track.slug].sandbox)),
        bulk=bulk,
        message_at=None,
    )
    if not bulk:
        wake_worker(run)
    return run


def queue_again(submission: Submission, bulk: bool = False) -> None:
    """A new row, so that a worker that still holds the old one can store nothing."""
    earlier = Run.objects.select_related("code").get(submission=submission)
    earlier.delete()
    queue_run(earlier.code, submission.track, submission.phase, submission, bulk)


@receiver(run_wanted)
def _run_for(submission: Submission, **_: Any) -> None:
    queue_again(submission, submission.run_again)


def unfinished() -> QuerySet[Run]:
    return Run.objects.filter(due_at__isnull=False)


def line(queue: str) -> list[Waiting]:
    """The next first. Challenges share the workers, and so the line."""
    under_way = dict(Run.under_way().values_list("pk", "code__team"))
    rounds = Counter(under_way.values())
    waiting = unfinished().filter(on_queue=queue).exclude(pk__in=list(under_way))
    rows = waiting.order_by("bulk", "turn_at", "pk").values_list("pk", "code__team", "bulk")
    found = []
    for age, (pk, team, bulk) in enumerate(rows):
        found.append(Waiting(bulk, rounds[team], age, pk, team))
        rounds[team] += 1
    return sorted(found)


def places_in_line(runs: list[Run]) -> dict[int, int]:
    """Of those that wait, by id. The next has place 1."""
    queues = {run.on_queue for run in runs if run.due_at}
    return {one.pk: place for queue in queues for place, one in enumerate(line(queue), 1)}


def take_turn(queue: str) -> Run | None:
    """A run that is postponed keeps its place, and lets the others pass."""
    return next(filter(None, map(_claim, line(queue))), None)


@transaction.atomic
def _claim(waiting: Waiting) -> Run | None:
    list(Team.objects.select_for_update(no_key=True).filter(pk=waiting.team).values_list("pk"))
    if Run.under_way().filter(code__team=waiting.team).exists():
        return None
    if run := Run.claim(waiting.pk):
        run.held().update(status=Run.Status.RUNNING, log="")
    return run


def end_turn(run: Run) -> None:
    """The team's other runs go to the back."""
    others = unfinished().filter(code__team=run.code.team_id)
    if others.update(turn_at=timezone.now()) and (following := others.filter(bulk=False).first()):
        wake_worker(following)  # its own message may have come while it had to wait
