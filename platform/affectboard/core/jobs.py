"""Tell workers about work. A lost message only delays it, because the sweep rings again."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from ..celery import app
from .models import Job

logger = logging.getLogger(__name__)
_PAUSE_AFTER_FAILURE = 3.0
_quiet_until = 0.0


def ring(job: Job) -> None:
    ring_task(job.task, job.queue, job.pk)


def ring_task(task: str, queue: str, *arguments: int) -> None:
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
            "The broker did not take %s%s; the sweep will queue it: %r",
            task,
            list(arguments),
            error,
        )


@contextmanager
def renewing_lease(job: Job) -> Iterator[None]:
    """Hold a job for as long as this process works on it."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(job.lease.total_seconds() / 4):
            try:
                job.held().update(due_at=timezone.now() + job.lease)
            except DatabaseError as error:
                logger.warning("Could not renew the lease on %r: %r", job, error)
            finally:
                connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
