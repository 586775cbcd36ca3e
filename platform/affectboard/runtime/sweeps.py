"""Find the work that no message announces, and clear away what has expired."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import close_old_connections
from django.db.models import F
from django.dispatch import Signal
from django.utils import timezone

from ..celery import app
from . import scratch
from .models import Job, OutgoingMail, RateWindow, Worker

logger = logging.getLogger(__name__)
INTERVAL = 1.0
_BATCH = 200
_ROUNDS_A_DAY = 144
_TIME_FOR_A_MESSAGE = timedelta(seconds=2)

# For work that is not a Job. It is sent with a worker's `queues`, and answered with Chores.
sweeping = Signal()
tidying = Signal()


@dataclass(frozen=True)
class Chore:
    do: Callable[[], object]
    urgent: bool = True  # else it is bulk work
    position: int = 0  # among its own kind; the kinds take turns
    unheard: bool = False  # its message should have come by now


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def sweep(queues: list[str]) -> list[Chore]:
    """What an idle worker can do, the most urgent first. No message is ever sent twice."""
    answers: list[tuple[Any, Any]] = sweeping.send(None, queues=queues)
    chores: list[Chore] = [chore for _, found in answers for chore in found]
    for model in job_models():
        chores += _due(model, queues)
    return sorted(chores, key=lambda chore: (not chore.urgent, chore.position))


def _due(model: type[Job], queues: list[str]) -> Iterator[Chore]:
    now = timezone.now()
    jobs = model.on_queues(queues).filter(due_at__lte=now)
    jobs = jobs.exclude(message_at__gt=now - _TIME_FOR_A_MESSAGE)
    jobs = jobs.order_by(F("message_at").asc(nulls_last=True), "due_at")
    rows = jobs.values_list("pk", "message_at", "due_at")[:_BATCH]
    for position, (pk, message_at, due_at) in enumerate(rows):
        # A job that was tried before is due later than its message, and so has had that.
        unheard = bool(message_at and due_at and due_at < message_at + timedelta(seconds=1))
        yield Chore(partial(app.tasks[model.task].run, pk), bool(message_at), position, unheard)


def tidy() -> None:
    scratch.clear_abandoned()  # first, since on a full disk the database cannot be written
    now = timezone.now()
    Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
    RateWindow.objects.filter(ends_at__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    OutgoingMail.objects.filter(due_at=None, created_at__lt=now - timedelta(days=30)).delete()
    tidying.send(None)


class Tidier:
    """Call `tick` every INTERVAL. It outlives a database that is down."""

    def __init__(self) -> None:
        self._tidied_at = timezone.now() - timedelta(days=1)
        self._rounds = 0

    def tick(self) -> None:
        if timezone.now() - self._tidied_at < timedelta(minutes=10):
            return
        self._tidied_at = timezone.now()
        self._rounds += 1
        try:
            if self._rounds % _ROUNDS_A_DAY == 2:  # not while the site starts
                scratch.clear_half_written()
            close_old_connections()
            tidy()
        except Exception as error:
            logger.warning("Tidying failed and will run again: %r", error)
