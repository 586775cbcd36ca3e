import logging
import shlex
from typing import Any

from django.core.management import CommandParser

from affectboard_baselines import INSTALL_HINT, can_train

from ....challenges.models import Challenge
from ....cli.management.commands.serve import Command as Serve
from ....server.children import Child
from ....training.models import BaselineRun
from ....training.runs import plan
from ...populate import SAMPLE, SLUGS, demo_logins


class Command(Serve):
    help = (
        "Serve the site with synthetic demo challenges, accounts and baselines. "
        "A second start keeps the data."
    )

    shares_memory = False  # preparing has already used the broker

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--install",
            type=shlex.split,
            metavar="COMMAND",
            help='installs the extra "baselines", and is run as soon as the site answers',
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.install: list[str] | None = options["install"]
        super().handle(*args, **options)

    def prepare(self) -> None:
        self.stdout.write("Preparing the synthetic demo...")
        self.stdout.flush()
        logging.disable(logging.INFO)
        self.logins = demo_logins()
        logging.disable(logging.NOTSET)

    def on_ready(self) -> list[Child]:
        untrained = [
            challenge.slug
            for challenge in Challenge.objects.filter(slug__in=SLUGS)
            if BaselineRun.objects.filter(track__challenge=challenge, current=True).count()
            < len(plan(challenge, [], []))
        ]
        lines = [
            f"  {email.partition('@')[0].capitalize() + ':':<13}{email}  {password}"
            for email, password in self.logins.items()
        ]
        lines.append(f"  Upload this to the track High of the vocal bursts: {SAMPLE}")
        if untrained and can_train():
            lines.append("  Baselines join the boards as they finish.")
        elif untrained and not self.install:
            lines.append(f"  No baselines. {INSTALL_HINT}")
        self.stdout.write("\n" + "\n".join(lines) + "\n\n")
        super().on_ready()
        installers = [Child(self.install, once=True, is_program=True)] if self.install else []
        training = Child(
            ["run_baselines", *untrained, "--short"],
            wanted=lambda: all(one.exit_code is not None for one in installers) and can_train(),
            once=True,
        )
        return [*installers, training] if untrained else installers
