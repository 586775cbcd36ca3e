from typing import Any

from ...commands import SiteCommand
from ...supervisor import StopSignal
from ...sweeps import INTERVAL, Tidier


class Command(SiteCommand):
    help = "Keep clearing away what has expired: sessions, unconfirmed uploads and old mail."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping, tidier = StopSignal(), Tidier()
        while not stopping.received:
            tidier.tick()
            stopping.pause(INTERVAL)
