from typing import Any

from django.core.management import CommandParser

from ....challenges.access import challenge_named
from ....ending.deleting import delete_challenge, require_unused
from ....runtime.errors import Invalid
from ...base import SiteCommand


class Command(SiteCommand):
    help = "Delete a challenge that only its organizers have used, with its files and its log."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--confirm", metavar="SLUG", help="its slug again; else you are asked")

    def handle(self, *args: Any, slug: str, confirm: str | None, **options: Any) -> None:
        challenge = challenge_named(slug)
        require_unused(challenge)
        try:
            typed = confirm or input(f"Type {slug} to delete “{challenge.title}” for good: ")
        except EOFError:
            raise Invalid(f"Nothing was deleted. Confirm with --confirm {slug}.") from None
        self.stdout.write(delete_challenge(None, challenge, typed))
