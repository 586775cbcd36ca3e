from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from ....backups.named_files import listed
from ....backups.restoring import restore
from ...base import SiteCommand, showing_progress


class Command(SiteCommand):
    help = "Fill a new site, on any database and storage, from a backup."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument(
            "--incomplete", action="store_true", help="do without files that are missing or damaged"
        )

    def handle(self, *args: Any, folder: Path, incomplete: bool, **options: Any) -> None:
        with showing_progress("Restoring") as on_progress:
            left_out = restore(folder, on_progress, incomplete)
        if left_out:
            self.stdout.write(listed("These files were left out:", left_out))
        self.stdout.write("Restored. Start the site, or restart it if it is running.")
