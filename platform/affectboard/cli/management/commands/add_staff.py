from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from ....accounts.addresses import account_for, needs_password, set_password_link
from ...base import SiteCommand


class Command(SiteCommand):
    help = "Let a person create challenges in the browser."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--remove", action="store_true", help="take that right away")

    @transaction.atomic
    def handle(self, *args: Any, email: str, remove: bool, **options: Any) -> None:
        user = account_for(email)
        user.is_staff = not remove
        user.save(update_fields=["is_staff"])
        self.stdout.write(f"{user.email} may {'no longer' if remove else 'now'} create challenges.")
        if needs_password(user) and not remove:
            self.stdout.write(f"Set the password within three days at:\n{set_password_link(user)}")
