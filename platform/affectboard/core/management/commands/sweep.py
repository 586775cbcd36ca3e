from typing import Any

from ...commands import SiteCommand
from ...supervisor import StopSignal
from ...sweeps import INTERVAL, Sweeper


class Command(SiteCommand):
    help = "Run the sweeps alone: queue again whatever is unscored, unranked or unmailed."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping, sweeper = StopSignal(), Sweeper()
        while not stopping.received:
            sweeper.tick()
            stopping.pause(INTERVAL)
