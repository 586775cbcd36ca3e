from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from ....backups.folders import restore
from ...base import SiteCommand, showing_progress


class Command(SiteCommand):
    help = "Fill a new site, on any database and storage, from a backup."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        with showing_progress("Restoring") as on_progress:
            restore(folder, on_progress)
        self.stdout.write("Restored. Start the site, or restart it if it is running.")
