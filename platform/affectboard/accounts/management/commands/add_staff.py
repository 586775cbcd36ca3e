from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from ....core.commands import SiteCommand
from ...addresses import account_for, set_password_link


class Command(SiteCommand):
    help = "Let a person create challenges in the browser."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    @transaction.atomic
    def handle(self, *args: Any, email: str, **options: Any) -> None:
        user = account_for(email)
        user.is_staff = True
        user.save(update_fields=["is_staff"])
        self.stdout.write(f"{user.email} may now create challenges.")
        if not user.has_usable_password():
            self.stdout.write(f"Set the password within three days at:\n{set_password_link(user)}")
