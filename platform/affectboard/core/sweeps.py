"""Find work that was lost with a message or a worker, and clear away what has expired."""

import logging
from datetime import timedelta

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import close_old_connections
from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone

from .jobs import ring
from .models import Heartbeat, Job, OutgoingMail, RateWindow

logger = logging.getLogger(__name__)
INTERVAL = 1.0
_BATCH = 200

sweeping = Signal()  # for work that is not a Job; sent with `queues`, those that a worker serves
tidying = Signal()


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def sweep() -> None:
    # Ringing a queue that nobody serves would only pile up messages.
    now, queues = timezone.now(), Heartbeat.served_queues()
    for model in job_models():
        if model.queue not in queues:
            continue
        jobs = model._default_manager
        unanswered = (
            Q(rung_at=None)
            | Q(rung_at__lt=now - model.ring_again_after)
            | Q(tries__gt=0, rung_at__lt=F("due_at"))
        )
        if due := list(jobs.filter(unanswered, due_at__lte=now).only("pk").order_by("pk")[:_BATCH]):
            jobs.filter(pk__in=[job.pk for job in due]).update(rung_at=now)
            for job in due:
                ring(job)
    sweeping.send(None, queues=queues)


def tidy() -> None:
    now = timezone.now()
    RateWindow.objects.filter(ends_at__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    OutgoingMail.objects.filter(due_at=None, created_at__lt=now - timedelta(days=30)).delete()
    tidying.send(None)


class Sweeper:
    """Call `tick` every INTERVAL. It outlives a database that is down."""

    def __init__(self) -> None:
        self._tidied_at = timezone.now() - timedelta(days=1)

    def tick(self) -> None:
        try:
            close_old_connections()
            sweep()
            if timezone.now() - self._tidied_at > timedelta(minutes=10):
                self._tidied_at = timezone.now()
                tidy()
        except Exception as error:
            logger.warning("The sweep failed and will run again: %r", error)
