from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from ....backups.schedule import Schedule
from ....server.children import Child
from ....server.supervisor import claim_port, supervise
from ...base import SiteCommand


class Command(SiteCommand):
    help = "Run the site, a worker and the sweeps on this machine, until Ctrl-C."

    shares_memory = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--port",
            type=int,
            default=8000,
            help="on 127.0.0.1; 0 picks a free one (default: 8000)",
        )

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        port = claim_port(port)
        self.prepare()
        backups = Schedule()
        try:
            supervise(port, self.on_ready, self.shares_memory, backups.tick)
        finally:
            backups.stop()

    def prepare(self) -> None:
        """Runs before the site starts."""

    def on_ready(self) -> list[Child]:
        mail = " Mail is printed here." if settings.MAIL_IS_PRINTED else ""
        self.stdout.write(
            f"Affectboard is at {settings.SITE_URL} (data in "
            f"{settings.HOME}).{mail} Ctrl-C stops it."
        )
        self.stdout.flush()
        return []
