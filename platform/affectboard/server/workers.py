"""Run a Celery worker that, between messages, looks for work in the database."""

import faulthandler
import gc
import logging
import os
import signal
import socket
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from celery import signals
from celery.exceptions import SecurityWarning
from django.core.management import CommandError
from django.db import Error, close_old_connections, connection, transaction
from django.utils import timezone

from ..celery import CONTAINER_QUEUES, LONG_QUEUES, SCORING, TRAINING, app
from ..runtime import disk, scratch, tallies
from ..runtime.containers import remove_leftovers
from ..runtime.jobs import job_hung
from ..runtime.models import Heartbeat, Worker
from ..runtime.sweeps import INTERVAL, Chore, sweep
from .children import replace_process
from .consumer import one_at_a_time
from .side_process import SideProcess

logger = logging.getLogger(__name__)
_BEAT_SECONDS = 5
_QUIET_SECONDS = 0.05  # without a message, after which the queue counts as empty
_DEAF_SECONDS = 20
_STOP_SECONDS = 5
_PATIENCE_SECONDS = 0.1  # of a message with a chore, before it goes back for another worker
_FROZEN_SECONDS = 900
_LEFTOVER_SECONDS = 600


class _Worker:
    """Celery's thread answers messages, and a second one does chores. They take turns."""

    def __init__(self, queues: list[str]) -> None:
        self.queues = queues
        self.name = f"{queues[0]}-{os.getpid()}@{socket.gethostname()}"
        self.turn = threading.Lock()
        self.idle_since: float | None = time.monotonic()
        self.unheard_since: float | None = None
        self.side = SideProcess()

    def start(self, **_: Any) -> None:
        for loop in (self._beat, self._keep_sweeping):
            threading.Thread(target=loop, daemon=True).start()
        if SCORING in self.queues:
            threading.Thread(target=self.side.keep_offering, daemon=True).start()
        if set(self.queues) & set(CONTAINER_QUEUES):
            threading.Thread(target=_keep_removing_leftovers, daemon=True).start()

    def ready(self, **_: Any) -> None:
        gc.freeze()  # ranking makes many objects, and each collection would walk Django's too
        if set(self.queues) <= set(LONG_QUEUES):
            # Another worker takes the job up again, so nobody need wait hours for a stop.
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    @contextmanager
    def for_message(self) -> Iterator[bool]:
        self.idle_since = self.unheard_since = None
        if not self.turn.acquire(timeout=_PATIENCE_SECONDS):
            yield False  # no further chore begins, since the consumer asks until it has had a turn
            return
        try:
            close_old_connections()
            yield True
        finally:
            self.idle_since = time.monotonic()
            self.turn.release()

    def stop(self, **_: Any) -> None:
        """Let the chore in hand end, and begin no other."""
        self.idle_since = None
        self.side.stop()
        self.turn.acquire(timeout=_STOP_SECONDS)
        with suppress(Error):
            tallies.save()
            Worker.objects.filter(name=self.name).delete()

    def restart(self, **_: Any) -> NoReturn:
        # In a thread, since whatever hangs may hold the database.
        saving = threading.Thread(target=tallies.save, daemon=True)
        saving.start()
        saving.join(_STOP_SECONDS)
        replace_process("worker", *self.queues)

    def _beat(self) -> None:
        while True:
            if TRAINING not in self.queues:
                # Code that hangs in C stops every thread of ours. This timer ends the process even
                # then, and its supervisor starts another.
                faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True)
            try:
                self._report()
                tallies.save()
            except (Error, OSError) as error:
                logger.warning("Could not report to the database: %r", error)
            finally:
                connection.close()
            time.sleep(_BEAT_SECONDS)

    @transaction.atomic
    def _report(self) -> None:
        now = timezone.now()
        Worker(self.name, socket.gethostname(), self.queues, disk.least_free(), now).save()
        Heartbeat.objects.bulk_create(
            [Heartbeat(queue, now) for queue in sorted(self.queues)],
            update_conflicts=True,
            update_fields=["seen_at"],
            unique_fields=["queue"],
        )

    def _keep_sweeping(self) -> None:
        busy = False
        while True:
            time.sleep(0 if busy else INTERVAL)
            try:
                busy = self._do_chores()
            except Exception as error:
                busy = False
                logger.warning("The sweep failed and will run again: %r", error)

    def _do_chores(self) -> bool:
        """Returns whether there were any. It ends soon, as more urgent ones may have come."""
        self._wait_until_idle()
        close_old_connections()
        chores = sweep(self.queues)
        until = time.monotonic() + INTERVAL
        for chore in chores:
            self._wait_until_idle()
            with self.turn:
                self._restart_if_deaf(chore)
                chore.do()
            if time.monotonic() > until:
                break
        return bool(chores)

    def _wait_until_idle(self) -> None:
        while time.monotonic() - (self.idle_since or time.monotonic()) < _QUIET_SECONDS:
            time.sleep(_QUIET_SECONDS)

    def _restart_if_deaf(self, chore: Chore) -> None:
        """Celery can stop consuming without a word, as when Redis restarts at a bad moment."""
        if not chore.unheard:
            return
        since = self.unheard_since = self.unheard_since or time.monotonic()
        if time.monotonic() - since > _DEAF_SECONDS:
            logger.warning("Work keeps coming, but no message arrives. The worker restarts.")
            self.restart()


def _keep_removing_leftovers() -> None:
    while True:
        remove_leftovers()
        time.sleep(_LEFTOVER_SECONDS)


def run_worker(queues: list[str]) -> None:
    worker = _Worker(queues)
    signals.worker_init.connect(worker.start, weak=False)  # even if the broker is down
    signals.worker_ready.connect(worker.ready, weak=False)
    signals.worker_shutdown.connect(worker.stop, weak=False)
    job_hung.connect(worker.restart, weak=False)
    scratch.clear_abandoned()
    warnings.simplefilter("ignore", SecurityWarning)  # about root; messages are JSON, never pickles
    os.environ.update(C_FORCE_ROOT="1", CELERY_SKIP_CHECKS="1")
    app.conf.CELERY_DB_REUSE_MAX = 10_000  # else Celery would reconnect for every task
    celery = app.Worker(
        hostname=worker.name,
        queues=queues,
        consumer_cls=one_at_a_time(worker),
        use_eventloop=False,
        pool_cls="solo",
        concurrency=1,
        prefetch_multiplier=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        loglevel="WARNING",
        quiet=True,
    )
    celery.start()
    if celery.exitcode:
        raise CommandError("The worker has ended because of the error above.")
