from typing import Any

from ...commands import SiteCommand
from ...supervisor import stop_event
from ...sweeps import INTERVAL, Sweeper


class Command(SiteCommand):
    help = "Run the sweeps alone: queue again whatever is unscored, unranked or unmailed."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping, sweeper = stop_event(), Sweeper()
        while not stopping.wait(INTERVAL):
            sweeper.tick()
