from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from ....accounts.tokens import issue_token
from ....challenges.access import challenge_named
from ....core.commands import SiteCommand, showing_progress
from ....core.text import spreadsheet_csv
from ....participation.roster import enrol, summary


class Command(SiteCommand):
    help = "Admit people who signed on paper, from a CSV with the columns email, name and team."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("roster", type=Path)
        parser.add_argument(
            "--tokens", action="store_true", help="print email,team,token as CSV, and send no mail"
        )

    @transaction.atomic
    def handle(self, *args: Any, slug: str, roster: Path, tokens: bool, **options: Any) -> None:
        with showing_progress("Enrolling") as on_progress:
            people = enrol(None, challenge_named(slug), roster, not tokens, on_progress)
        if tokens:
            rows = [
                [
                    p.user.email,
                    p.team or "",
                    issue_token(p.user, f"Enrolment in {slug}", scope=slug),
                ]
                for p in people
            ]
            table = [["email", "team", "token"], *([str(cell) for cell in row] for row in rows)]
            self.stdout.write(spreadsheet_csv(table).replace("\r\n", "\n"), ending="")
        else:
            self.stdout.write(f"{summary(people)} Newcomers get a mail with a link to sign in.")
