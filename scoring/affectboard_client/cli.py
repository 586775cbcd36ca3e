"""The `affectboard` command. Each subcommand imports what it needs when it runs, so that help is quick."""

import sys

import typer

from affectboard_baselines import INSTALL_HINT
from affectboard_baselines.cli import baseline_app, prepare

from . import account, entries, offline
from .output import warn
from .team import team_app

app = typer.Typer(
    help="Score predictions offline, and take part in a challenge.",
    epilog="Exit codes: 0 done; 1 the file or request was refused; 2 wrong usage, or a faulty challenge folder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(offline.score, offline.check, offline.template, offline.compare),
    *(account.signup, account.login, account.challenges, account.sign),
    *(entries.download, entries.submit, entries.submissions, entries.choose, entries.leaderboard),
    prepare,
):
    app.command()(command)
app.add_typer(team_app, name="team")
app.add_typer(baseline_app, name="baseline")


def main() -> None:
    try:
        app()
    except ModuleNotFoundError as missing:
        sys.exit(f"{missing}. {INSTALL_HINT}")
    except OSError as error:
        sys.exit(f"{error.filename or 'Error'}: {error.strerror or error}")
    except Exception as error:
        from affectboard_scoring import ChallengeError, Refusal

        from .site import SiteError

        if not isinstance(error, Refusal | SiteError):
            raise
        warn(error)
        sys.exit(2 if isinstance(error, ChallengeError) else 1)
