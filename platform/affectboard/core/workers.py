"""Run a Celery worker that reports to the database, and notices when it has gone deaf."""

import gc
import logging
import os
import signal
import threading
import time
import warnings
from datetime import datetime
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import Error, close_old_connections, connection
from django.utils import timezone

from ..celery import TRAINING, app
from .children import become
from .models import Heartbeat
from .sweeps import job_models

logger = logging.getLogger(__name__)
_BEAT_SECONDS = 5


class _Watch:
    def __init__(self, queues: list[str]) -> None:
        self.queues = queues
        self.idle_since: datetime | None = timezone.now()
        self.turn = (
            threading.Lock()
        )  # a restart must not fall between a task's start and its being noticed

    def task_starts(self, **_: Any) -> None:
        with self.turn:
            self.idle_since = None
        close_old_connections()

    def task_ended(self, **_: Any) -> None:
        self.idle_since = timezone.now()

    def worker_ready(self, **_: Any) -> None:
        gc.freeze()  # ranking makes many objects, and each collection would walk all of Django's too
        threading.Thread(target=self._keep_watch, daemon=True).start()
        if self.queues == [
            TRAINING
        ]:  # a run resumes from its checkpoint, so nobody need wait hours for a stop
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _keep_watch(self) -> None:
        while True:
            try:
                beats = [Heartbeat(queue, timezone.now()) for queue in self.queues]
                Heartbeat.objects.bulk_create(
                    beats, update_conflicts=True, update_fields=["seen_at"], unique_fields=["queue"]
                )
                self._restart_if_deaf()
            except Error as error:
                logger.warning("Could not report to the database: %r", error)
            finally:
                connection.close()
            time.sleep(_BEAT_SECONDS)

    def _restart_if_deaf(self) -> None:
        """Celery can stop consuming without a word, as when Redis restarts during an acknowledgement."""
        for model in (model for model in job_models() if model.queue in self.queues):
            long_ago, idle_since = timezone.now() - 2 * model.ring_again_after, self.idle_since
            if (
                idle_since
                and idle_since < long_ago
                and model._default_manager.filter(due_at__lt=long_ago).exists()
            ):
                with self.turn:
                    if self.idle_since == idle_since:
                        logger.warning(
                            "Work is waiting, but no message arrives. The worker restarts."
                        )
                        become("worker", *self.queues)


def run_worker(queues: list[str]) -> None:
    watch = _Watch(queues)
    signals.task_prerun.connect(watch.task_starts, weak=False)
    signals.task_postrun.connect(watch.task_ended, weak=False)
    signals.worker_ready.connect(watch.worker_ready, weak=False)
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
