from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from ....accounts.tokens import issue_tokens
from ....challenges.access import challenge_named
from ....challenges.models import Challenge
from ....participation.roster import enrol
from ....participation.roster_file import Row, read_roster
from ....participation.roster_outcome import Enrolled, summary
from ....runtime.text import spreadsheet_csv
from ...base import SiteCommand, showing_progress


class Command(SiteCommand):
    help = "Admit people who signed on paper, from a CSV with the columns email, name and team."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("roster", type=Path)
        parser.add_argument(
            "--tokens", action="store_true", help="print email,team,token as CSV, and send no mail"
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="print what each row would do; change nothing"
        )

    def handle(
        self, *args: Any, slug: str, roster: Path, tokens: bool, dry_run: bool, **options: Any
    ) -> None:
        challenge = challenge_named(slug)
        self._enrol(challenge, read_roster(roster), tokens, dry_run)

    @transaction.atomic
    def _enrol(self, challenge: Challenge, rows: list[Row], tokens: bool, dry_run: bool) -> None:
        with showing_progress("Enrolling") as on_progress:
            enrolled = enrol(None, challenge, rows, not (tokens or dry_run), on_progress)
        if dry_run:
            for one in enrolled:
                who = f"{one.row.location}, {one.user.email}"
                self.stdout.write(f"{who}: {one.admission}. {one.placement}.")
            self.stdout.write("This was a dry run: nothing was changed.")
            transaction.set_rollback(True)
        elif tokens:
            self._print_tokens(enrolled, challenge.slug)
        else:
            self.stdout.write(f"{summary(enrolled)} Newcomers get a mail with a link to sign in.")

    def _print_tokens(self, enrolled: list[Enrolled], slug: str) -> None:
        table = [["email", "team", "token"]]
        teams = {one.user: one.team for one in enrolled}
        tokens = issue_tokens(list(teams), f"Enrolment in {slug}", scope=slug)
        for (user, team), token in zip(teams.items(), tokens, strict=True):
            table.append([user.email, team.name if team else "", token])
        self.stdout.write(spreadsheet_csv(table).replace("\r\n", "\n"), ending="")
