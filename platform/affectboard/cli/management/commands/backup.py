from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import DatabaseError

from ....backups.database_copies import OnProgress
from ....backups.file_copies import Copied
from ....backups.folders import back_up
from ....backups.models import Backup
from ....backups.restoring import verify
from ....backups.series import make_next, record_success
from ...base import SiteCommand, database_is_behind, lower_priority, showing_progress


class Command(SiteCommand):
    help = (
        "Copy the database and files into a folder, while the site runs. "
        "A second run copies only new files."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("folder", type=Path, nargs="?")
        which.add_argument(
            "--scheduled", action="store_true", help="make the next scheduled backup now"
        )
        which.add_argument(
            "--verify", type=Path, metavar="FOLDER", help="only check that a backup is whole"
        )

    def prepare_for(self, options: dict[str, Any]) -> None:
        """A site that still runs the old program starts this, and must keep its old tables."""
        if not options["scheduled"]:
            super().prepare_for(options)
        elif database_is_behind():
            raise CommandError(
                "The site's tables must be made or upgraded first, so nothing was backed up. "
                "Start or restart the site, which does that."
            )

    def handle(self, *args: Any, folder: Path, scheduled: bool, **options: Any) -> None:
        if backup := options["verify"]:
            with showing_progress("Verifying") as on_progress:
                verify(backup, on_progress)
            self.stdout.write(f"The backup in {backup} is whole.")
            return
        if scheduled:
            lower_priority()
            folder, copied = make_next(lambda *_: None)
        else:
            with showing_progress("Backing up") as on_progress:
                copied = _back_up_and_record(folder, on_progress)
        self.stdout.write(
            f"{folder} holds the backup ({copied.new:,} new files). "
            "It includes the test labels: keep it private."
        )
        if copied.lost:
            raise CommandError(copied.warning(folder))


def _back_up_and_record(folder: Path, on_progress: OnProgress) -> Copied:
    backup = Backup(folder=str(folder.resolve()))
    copied = back_up(folder, on_progress)
    with suppress(DatabaseError):  # a site on a full disk can still be backed up to another
        record_success(backup, copied)
        Backup.objects.filter(scheduled=False).exclude(pk=backup.pk).delete()
    return copied
