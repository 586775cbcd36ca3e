from typing import Any

from ....backups.schedule import Schedule
from ....runtime.sweeps import INTERVAL, Tidier
from ....server.supervisor import StopSignal
from ...base import SiteCommand


class Command(SiteCommand):
    help = "Keep making the scheduled backups, and clearing away what has expired."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping = StopSignal()
        tidier, backups = Tidier(), Schedule()
        while not stopping.received:
            tidier.tick()
            backups.tick()
            stopping.pause(INTERVAL)
        backups.stop()
