from typing import Any

from django.core.management import CommandParser

from ....accounts.addresses import account_for, how_to_sign_in
from ....challenges.access import challenge_named
from ....ending.copying import copy_challenge
from ....participation.organizers import add_organizer
from ....runtime.mail import absolute_url
from ....submissions.scorer_calls import in_command
from ...base import SiteCommand, showing_progress


class Command(SiteCommand):
    help = "Copy a challenge into a new draft, without its people, entries and questions."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("new_slug")
        parser.add_argument("--title", required=True, help="the copy's title")
        parser.add_argument(
            "--organizer", required=True, metavar="EMAIL", help="who organizes the copy"
        )
        parser.add_argument(
            "--clear-dates", action="store_true", help="instead of moving them on by a year"
        )

    def handle(self, *args: Any, slug: str, new_slug: str, title: str, **options: Any) -> None:
        source = challenge_named(slug)
        organizer = account_for(options["organizer"])
        move_dates = not options["clear_dates"]
        with showing_progress("Copying") as show, in_command():
            copy, notes = copy_challenge(None, source, new_slug, title, move_dates, show)
        add_organizer(None, copy, organizer.email)
        self.stdout.write(f"The draft is at {absolute_url(copy.get_absolute_url())}")
        self.stdout.write("\n".join(notes) + how_to_sign_in(organizer))
