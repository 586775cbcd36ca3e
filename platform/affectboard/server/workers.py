"""Run a Celery worker that, between messages, looks for work in the database."""

import gc
import logging
import os
import signal
import threading
import time
import warnings
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import Error, close_old_connections, connection
from django.utils import timezone

from ..celery import SCORING, TRAINING, app
from ..runtime.models import Heartbeat
from ..runtime.sweeps import INTERVAL, Chore, sweep
from .children import replace_process
from .side_process import SideProcess

logger = logging.getLogger(__name__)
_BEAT_SECONDS = 5
_QUIET_SECONDS = 0.05  # without a message, after which the queue counts as empty
_DEAF_SECONDS = 20
_STOP_SECONDS = 5


class _Worker:
    """Celery's thread answers messages, and a second one does chores. They take turns."""

    def __init__(self, queues: list[str]) -> None:
        self.queues = queues
        self.turn = threading.Lock()
        self.idle_since: float | None = time.monotonic()
        self.unheard_since: float | None = None
        self.side = SideProcess()

    def start(self, **_: Any) -> None:
        for loop in (self._beat, self._keep_sweeping):
            threading.Thread(target=loop, daemon=True).start()
        if SCORING in self.queues:
            threading.Thread(target=self.side.keep_offering, daemon=True).start()

    def ready(self, **_: Any) -> None:
        gc.freeze()  # ranking makes many objects, and each collection would walk Django's too
        if self.queues == [TRAINING]:
            # A run resumes from its checkpoint, so nobody need wait hours for a stop.
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def task_starts(self, **_: Any) -> None:
        self.idle_since = self.unheard_since = None
        self.turn.acquire()
        close_old_connections()

    def task_ended(self, **_: Any) -> None:
        self.idle_since = time.monotonic()
        self.turn.release()

    def stop(self, **_: Any) -> None:
        """Let the chore in hand end, and begin no other."""
        self.idle_since = None
        self.side.stop()
        self.turn.acquire(timeout=_STOP_SECONDS)

    def _beat(self) -> None:
        while True:
            try:
                beats = [Heartbeat(queue, timezone.now()) for queue in self.queues]
                Heartbeat.objects.bulk_create(
                    beats, update_conflicts=True, update_fields=["seen_at"], unique_fields=["queue"]
                )
            except Error as error:
                logger.warning("Could not report to the database: %r", error)
            finally:
                connection.close()
            time.sleep(_BEAT_SECONDS)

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
            replace_process("worker", *self.queues)


def run_worker(queues: list[str]) -> None:
    worker = _Worker(queues)
    signals.worker_init.connect(worker.start, weak=False)  # even if the broker is down
    signals.worker_ready.connect(worker.ready, weak=False)
    signals.task_prerun.connect(worker.task_starts, weak=False)
    signals.task_postrun.connect(worker.task_ended, weak=False)
    signals.worker_shutdown.connect(worker.stop, weak=False)
    warnings.simplefilter("ignore", SecurityWarning)  # about root; messages are JSON, never pickles
    os.environ.update(C_FORCE_ROOT="1", CELERY_SKIP_CHECKS="1")
    app.conf.CELERY_DB_REUSE_MAX = 10_000  # else Celery would reconnect for every task
    app.worker_main(
        [
            *("--quiet", "worker", "--loglevel=WARNING", "--pool=solo", "--concurrency=1"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
            f"--prefetch-multiplier={1 if TRAINING in queues else 4}",
            f"--queues={','.join(queues)}",
            f"--hostname={queues[0]}-{os.getpid()}@%h",
        ]
    )
