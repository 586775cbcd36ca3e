import logging
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from affectboard_scoring.contract.problems import counted

from ....operations.doctor import examine
from ....operations.findings import Level
from ...base import SiteCommand


class Command(BaseCommand):
    """Not a SiteCommand, which would need the database and upgrade it."""

    help = "Try all that the site needs, and say how to fix what fails. Exits with 1 on a problem."
    requires_system_checks: list[str] = []
    suppressed_base_arguments = SiteCommand.suppressed_base_arguments

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--mail-to", metavar="ADDRESS", help="also send a test mail")

    def handle(self, *args: Any, mail_to: str | None, **options: Any) -> None:
        styles = {Level.PROBLEM: self.style.ERROR, Level.WARNING: self.style.WARNING}
        problems = 0
        logging.disable()  # the findings say the same, without passwords
        try:
            for name, finding in examine(mail_to):
                level = styles.get(finding.level, str)(f"{finding.level:8}")
                self.stdout.write(f"{level} {name:9} {finding.text}")
                if finding.remedy:
                    self.stdout.write(f"{'':18} {finding.remedy}")
                problems += finding.level == Level.PROBLEM
        finally:
            logging.disable(logging.NOTSET)
        if problems:
            raise CommandError(f"The doctor found {counted(problems, 'problem', 'problems')}.")
