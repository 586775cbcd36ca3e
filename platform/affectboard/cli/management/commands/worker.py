from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from ....celery import ALL_QUEUES, CONTAINER_QUEUES, TRAINING
from ....server.children import stop_with_supervisor
from ....server.memory import limit_memory
from ....server.workers import run_worker
from ...base import SiteCommand, lower_priority


class Command(SiteCommand):
    help = "Run one Celery worker process. For more throughput run more of them, on any machine."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queues", nargs="+", choices=ALL_QUEUES)

    def handle(self, *args: Any, queues: list[str], **options: Any) -> None:
        if set(queues) & set(CONTAINER_QUEUES) and not settings.ENGINE:
            raise CommandError("This worker runs containers. Set AFFECTBOARD_ENGINE, as to podman.")
        stop_with_supervisor()
        if queues == [TRAINING]:
            lower_priority()
        if TRAINING not in queues:
            limit_memory()
        run_worker(queues)
