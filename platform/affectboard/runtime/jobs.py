"""Tell workers about a job, and see it through whatever goes wrong."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial

from django.db import Error, connection, transaction
from django.dispatch import Signal
from django.utils import timezone

from ..celery import app
from . import tallies
from .models import Job, RateWindow

logger = logging.getLogger(__name__)
_PAUSE_AFTER_FAILURE = 3.0
_quiet_until = 0.0
_SECONDS_TO_GIVE_UP = 10

# A thread cannot be stopped, so a worker answers this by replacing its whole process.
job_hung = Signal()


class Hopeless(Exception):
    """Wraps a fault that looks as if it may pass, but will not."""

    def __init__(self, fault: Exception) -> None:
        self.fault = fault


class TimedOut(RuntimeError):
    """A job has passed its time limit."""


@dataclass(frozen=True)
class _Work:
    began: float
    limit: timedelta | None
    give_up: Callable[[Exception], None]


_in_hand: dict[Job, _Work] = {}


def wake_worker(job: Job) -> None:
    send_task(job.task, job.own_queue(), job.pk)


def send_task(task: str, queue: str, *arguments: int) -> None:
    transaction.on_commit(partial(_send, task, queue, arguments))


def _send(task: str, queue: str, arguments: tuple[int, ...]) -> None:
    global _quiet_until
    if time.monotonic() < _quiet_until:
        return  # an upload must not wait for a broker that is down
    try:
        with app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            app.send_task(task, arguments, queue=queue, producer=producer, ignore_result=True)
    except Exception as error:
        _quiet_until = time.monotonic() + _PAUSE_AFTER_FAILURE
        logger.warning(
            "The broker did not take %s%s; an idle worker will find it: %r",
            task,
            list(arguments),
            error,
        )


def carry_out(job: Job, work: Callable[[], None], give_up: Callable[[Exception], None]) -> None:
    """Do a claimed job. Either `work` ends it, or it is postponed, or `give_up` must end it."""
    began = time.monotonic()

    def fail(fault: Exception) -> None:
        give_up(fault)
        tallies.count(job, tallies.FAILED, time.monotonic() - began)

    if job.tries > job.most_deaths:
        cause = f"The worker died {job.most_deaths} times at this job; it may be short of memory."
        fail(RuntimeError(cause))
        return
    try:
        with _renewing_lease(job, _Work(began, job.time_limit(), fail)):
            work()
    except Hopeless as hopeless:
        fail(hopeless.fault)
    except Exception as fault:
        if isinstance(fault, job.passing_faults) and _postpone(job, fault):
            tallies.count(job, tallies.POSTPONED, time.monotonic() - began)
        else:
            fail(fault)
    else:
        tallies.count(job, tallies.DONE, time.monotonic() - began)


def _postpone(job: Job, fault: Exception) -> bool:
    """Returns False once the fault has lasted too long."""
    now = timezone.now()
    postponements, _ = RateWindow.objects.update_or_create(
        key=f"postponed:{job._meta.label}:{job.pk}", defaults={"ends_at": now + timedelta(days=1)}
    )
    postponements.count += 1
    if postponements.count > job.most_postponements:
        postponements.delete()
        return False
    postponements.save()
    seconds = min(2**postponements.count, job.longest_pause.total_seconds())
    logger.warning("%r will be tried again in %d s: %r", job, seconds, fault)
    job.held().update(due_at=now + timedelta(seconds=seconds), tries=job.tries - 1)
    return True


@contextmanager
def _renewing_lease(job: Job, work: _Work) -> Iterator[None]:
    _start_renewing(os.getpid())
    _in_hand[job] = work
    try:
        yield
    finally:
        _in_hand.pop(job, None)


@cache
def _start_renewing(process: int) -> None:
    """One thread serves all the jobs of a process, so that a quick job pays nothing."""
    threading.Thread(target=_keep_renewing, daemon=True).start()


def _keep_renewing() -> None:
    while True:
        time.sleep(1)
        for job, work in _in_hand.copy().items():
            if work.limit and time.monotonic() - work.began > work.limit.total_seconds():
                _abandon(job, work.limit, work.give_up)
                continue
            renewed = timezone.now() + job.lease
            if job.due_at and renewed - job.due_at > job.lease / 4:
                try:
                    if job.held().update(due_at=renewed):
                        job.due_at = renewed
                except Error as error:
                    logger.warning("Could not renew the lease on %r: %r", job, error)
                finally:
                    connection.close()


def _abandon(job: Job, limit: timedelta, give_up: Callable[[Exception], None]) -> None:
    """If giving up hangs too, as on a lock that the job holds, the lease lapses instead."""
    _in_hand.pop(job, None)
    cause = f"It was stopped after {limit.total_seconds() / 60:g} minutes without an end."
    logger.error("%r hangs. %s", job, cause)

    def end() -> None:
        try:
            give_up(TimedOut(cause))
        finally:
            connection.close()

    ending = threading.Thread(target=end, daemon=True)
    ending.start()
    ending.join(_SECONDS_TO_GIVE_UP)
    job_hung.send(None)
