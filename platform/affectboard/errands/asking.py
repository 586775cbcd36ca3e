"""Put an order in the queue, find it again, and clear it away."""

import uuid
from datetime import timedelta
from functools import partial
from typing import IO, Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from ..accounts.models import User
from ..celery import SCORING
from ..challenges.access import is_organizer
from ..runtime import storage
from ..runtime.errors import Missing, TooFast
from ..runtime.jobs import send_task
from ..runtime.models import Heartbeat
from ..runtime.sweeps import tidying
from .models import Errand
from .orders import Order

KEPT_FOR = timedelta(days=1)
_KEPT_IF_ASKED_AGAIN = timedelta(minutes=10)
MOST_UNFINISHED = 10  # of one person
OFFER = "affectboard.offer_errands"


def is_served() -> bool:
    """A scoring worker starts the process that does errands."""
    return SCORING in Heartbeat.served_queues()


def stays_here(order: Order) -> bool:
    """Whether the request does the work itself, which without a worker is slow but not endless."""
    return order.quick or not is_served()


def ask(user: User, order: Order) -> Errand:
    """Asking again for what is still under way gives the same errand."""
    same = user.errands.filter(
        function=order.function_name, arguments=order.arguments, challenge=order.challenge
    )
    under_way = same.exclude(due_at=None).order_by("pk").last()
    if under_way and not order.file and not (order.only_reads and _is_overtaken(under_way)):
        return under_way
    if user.errands.exclude(due_at=None).count() >= MOST_UNFINISHED:
        raise TooFast(f"You have {MOST_UNFINISHED} long jobs under way. Let one of them end first.")
    # A program that asks for an export every minute must not fill the storage.
    same.filter(due_at=None, created_at__lt=timezone.now() - _KEPT_IF_ASKED_AGAIN).delete()
    errand = user.errands.create(
        challenge=order.challenge,
        title=order.title,
        back=order.back,
        function=order.function_name,
        arguments=order.arguments,
        sent=keep(order.file) if order.file else "",
        message_at=None,
    )
    send_task(OFFER, SCORING)
    return errand


def _is_overtaken(errand: Errand) -> bool:
    """Whether it may have begun to read before an organizer's latest change, such as a ruling."""
    if not (errand.tries and (challenge := errand.challenge)):
        return False
    since = challenge.log.filter(at__gte=errand.created_at)
    return since.filter(actor__in=challenge.organizers.all()).exists()


def keep(file: IO[bytes]) -> str:
    file.seek(0)
    return storage.put(storage.WAITING + uuid.uuid4().hex, file)


def own_errand(user: User, pk: int) -> Errand:
    errand = user.errands.select_related("challenge").filter(pk=pk).first()
    if errand is None or (errand.challenge and not is_organizer(user, errand.challenge)):
        raise Missing(
            "You have no such job. One is kept for a day, or until it is asked for again."
        )
    return errand


@receiver(post_delete, sender=Errand)
def _discard_files(instance: Errand, **_: Any) -> None:
    for name in (instance.sent, instance.download and instance.download["stored"]):
        if name:
            transaction.on_commit(partial(storage.discard, name))


@receiver(tidying)
def _discard_old(**_: Any) -> None:
    Errand.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
