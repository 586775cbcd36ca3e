import logging
import os
import signal
import threading
import time
import warnings
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.core.management import CommandParser
from django.db import Error, connection
from django.utils import timezone

from ....celery import QUEUES, TRAINING, app
from ...commands import SiteCommand
from ...models import Heartbeat
from ...supervisor import stop_with_supervisor

logger = logging.getLogger(__name__)


def beat(queues: list[str]) -> None:
    while True:
        try:
            beats = [Heartbeat(queue, timezone.now()) for queue in queues]
            Heartbeat.objects.bulk_create(
                beats, update_conflicts=True, update_fields=["seen_at"], unique_fields=["queue"]
            )
        except Error as error:
            logger.warning("Could not report to the database: %r", error)
        finally:
            connection.close()
        time.sleep(5)


class Command(SiteCommand):
    help = "Run one Celery worker process. For more throughput run more of them, on any machine."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queues", nargs="+", choices=QUEUES)

    def handle(self, *args: Any, queues: list[str], **options: Any) -> None:
        stop_with_supervisor()
        if queues == [TRAINING]:
            os.nice(10)  # scoring and pages come first on a shared machine

        def start_beating(**_: Any) -> None:
            threading.Thread(target=beat, args=[queues], daemon=True).start()
            if queues == [TRAINING]:  # a run resumes from its checkpoint, so nobody need wait hours for a stop
                signal.signal(signal.SIGTERM, signal.SIG_DFL)

        worker_ready.connect(start_beating, weak=False)
        warnings.simplefilter("ignore", SecurityWarning)  # about root; messages are JSON, never pickles
        os.environ.update(C_FORCE_ROOT="1", CELERY_SKIP_CHECKS="1")
        app.conf.worker_concurrency = 1
        app.conf.CELERY_DB_REUSE_MAX = 10_000
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
        name = f"--hostname={queues[0]}-{os.getpid()}@%h"
        app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={','.join(queues)}", name, *quiet])
