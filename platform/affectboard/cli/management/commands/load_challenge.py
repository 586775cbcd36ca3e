from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from affectboard_scoring import load_challenge
from affectboard_scoring.challenge.included import challenge_folder

from ....accounts.addresses import needs_password, set_password_link
from ....loading.bundle import make_bundle
from ....loading.load import load
from ....participation.organizers import add_organizer
from ....runtime.mail import absolute_url
from ....runtime.scratch import scratch_folder
from ....runtime.text import clean_email
from ....submissions.scorer_calls import in_command
from ...base import SiteCommand, showing_progress


class Command(SiteCommand):
    help = (
        "Create or update a challenge from its folder. "
        "The folder is checked whole before anything changes."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "folder", type=Path, help="holds challenge.toml; or a-vb-2022 or avec-2017, with --data"
        )
        parser.add_argument("--organizer", metavar="EMAIL", help="make this person an organizer")
        parser.add_argument(
            "--data",
            type=Path,
            metavar="DIR",
            help="the corpus, if it lies apart from challenge.toml",
        )
        parser.add_argument(
            "--overwrite", action="store_true", help="replace what was edited in the console"
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="say what would change, and change nothing"
        )

    def handle(
        self, *args: Any, folder: Path, organizer: str | None, dry_run: bool, **options: Any
    ) -> None:
        email = clean_email(organizer) if organizer else None
        with scratch_folder() as scratch:
            with showing_progress("Loading") as show, in_command():
                show("checking the folder", 0, 1)
                source = load_challenge(challenge_folder(folder), options["data"])
                bundle = make_bundle(source, scratch, show)
                if not dry_run:
                    show("storing", 0, 1)
                    bundle.store()
            with transaction.atomic():
                challenge, changes = load(bundle, None, options["overwrite"], preview=dry_run)
                user = add_organizer(None, challenge, email) if email and not dry_run else None
        self.stdout.write("\n".join(changes))
        data = source.definition.data
        if absent := [path for path in data.optional if not source.has(path, data)]:
            self.stdout.write(f"Optional, and not there: {', '.join(absent)}.")
        if dry_run:
            self.stdout.write("That was a dry run: nothing was changed.")
            return
        self.stdout.write(f"Its page is {absolute_url(challenge.get_absolute_url())}")
        if user and needs_password(user):
            self.stdout.write(
                f"{user.email} organizes it. "
                f"Set the password within three days at:\n{set_password_link(user)}"
            )
        elif not challenge.organizers.exists():
            self.stdout.write("It has no organizer yet: run this again with --organizer EMAIL.")
