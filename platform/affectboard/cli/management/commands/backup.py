from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from ....backups.folders import back_up
from ...base import SiteCommand, showing_progress


class Command(SiteCommand):
    help = (
        "Copy the database and files into a folder, while the site runs. "
        "A second run copies only new files."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        with showing_progress("Backing up") as on_progress:
            new = back_up(folder, on_progress)
        self.stdout.write(
            f"{folder} holds the backup ({new:,} new files). "
            "It includes the test labels: keep it private."
        )
