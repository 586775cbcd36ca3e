from typing import Any

from django.core.management import CommandParser

from ....celery import QUEUES, TRAINING
from ...children import stop_with_supervisor
from ...commands import SiteCommand, yield_to_the_site
from ...memory import stay_lean
from ...workers import run_worker


class Command(SiteCommand):
    help = "Run one Celery worker process. For more throughput run more of them, on any machine."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queues", nargs="+", choices=QUEUES)

    def handle(self, *args: Any, queues: list[str], **options: Any) -> None:
        stop_with_supervisor()
        if queues == [TRAINING]:
            yield_to_the_site()
        if TRAINING not in queues:
            stay_lean()
        run_worker(queues)
