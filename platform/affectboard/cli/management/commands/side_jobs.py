import os
from typing import Any

from django.core.management import CommandParser

from ....celery import SIDE, app
from ....runtime.jobs import job_hung
from ....runtime.sweeps import sweep
from ....server.memory import limit_memory
from ....server.side_process import MOST_PROCESSES
from ...base import SiteCommand, lower_priority


class Command(SiteCommand):
    help = "Make each data at a glance that is due, and end. Scoring workers run this themselves."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queue",
            choices=MOST_PROCESSES,
            default=SIDE,
            help="errands does the organizers' long jobs instead",
        )

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        lower_priority()
        limit_memory()
        job_hung.connect(lambda **_: os._exit(1), weak=False)  # the worker starts another
        app.loader.import_default_modules()
        while chores := sweep([queue]):
            for chore in chores:
                chore.do()
