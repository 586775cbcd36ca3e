from typing import Any

from ....celery import SIDE, app
from ....runtime.sweeps import sweep
from ....server.memory import limit_memory
from ...base import SiteCommand, lower_priority


class Command(SiteCommand):
    help = "Make each data at a glance that is due, and end. Scoring workers run this themselves."

    def handle(self, *args: Any, **options: Any) -> None:
        lower_priority()
        limit_memory()
        app.loader.import_default_modules()
        while chores := sweep([SIDE]):
            for chore in chores:
                chore.do()
