from typing import Any

from ....runtime.sweeps import INTERVAL, Tidier
from ....server.supervisor import StopSignal
from ...base import SiteCommand


class Command(SiteCommand):
    help = "Keep clearing away what has expired: sessions, unconfirmed uploads and old mail."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping = StopSignal()
        tidier = Tidier()
        while not stopping.received:
            tidier.tick()
            stopping.pause(INTERVAL)
