"""How much work each queue holds. Only unfinished jobs are read, through their index."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Min
from django.utils import timezone

from ..celery import ALL_QUEUES, SCORING
from ..runtime.models import Worker
from ..runtime.sweeps import job_models


@dataclass
class Queue:
    name: str
    workers: int
    waiting: int = 0
    later: int = 0  # in a worker's hands, or postponed
    longest_wait: float = 0  # in seconds

    @property
    def served_by(self) -> str:
        return _served_by(self.name)


def _served_by(queue: str) -> str:
    """Scoring workers start passing processes for the queues that have no worker of their own."""
    return queue if queue in ALL_QUEUES else SCORING


def queues() -> list[Queue]:
    now, models = timezone.now(), job_models()
    workers = Counter(name for one in Worker.alive() for name in one.queues)
    names = dict.fromkeys([*ALL_QUEUES, *(model.queue for model in models)])
    found = [Queue(name, workers[_served_by(name)]) for name in names]
    for queue in found:
        for model in models:
            jobs = model.on_queues([queue.name])
            if jobs.query.is_empty():  # as for most pairs; preparing their queries would take time
                continue
            due = jobs.filter(due_at__lte=now).aggregate(jobs=Count("pk"), since=Min("due_at"))
            queue.waiting += due["jobs"]
            queue.later += jobs.filter(due_at__gt=now).count()
            wait = (now - (due["since"] or now)).total_seconds()
            queue.longest_wait = max(queue.longest_wait, wait)
    return found
