"""The `affectboard` command. It loads only the module of the subcommand that is named."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

from .output import version_line, warn, write_any_script

_OFFLINE = "affectboard_client.offline"
_ACCOUNT = "affectboard_client.account"
_ENTRIES = "affectboard_client.entries"
_SENDING = "affectboard_client.sending"
_RUNNING = "affectboard_client.running"
_BASELINES = "affectboard_baselines.cli"

# Each command's place, as module:name, and its line in the help.
COMMANDS = {
    "score": (f"{_OFFLINE}:score", "Score predictions, with a 95% interval."),
    "check": (f"{_OFFLINE}:check", "Check predictions, or a challenge folder, as the site will."),
    "template": (f"{_OFFLINE}:template", "Write a CSV with every id, to fill in."),
    "compare": (f"{_OFFLINE}:compare", "Test whether two runs really differ."),
    "init": (f"{_OFFLINE}:init", "Write a challenge.toml for your tables and media."),
    "try": ("affectboard_client.trying:try_code", "Run your code here, as the site will."),
    "signup": (f"{_ACCOUNT}:signup", "Create an account."),
    "login": (f"{_ACCOUNT}:login", "Log in to a site."),
    "challenges": (f"{_ACCOUNT}:challenges", "List the site's challenges."),
    "sign": (f"{_ACCOUNT}:sign", "Read a challenge's licence and sign it."),
    "team": ("affectboard_client.team:team_app", "Create, join and manage your team."),
    "download": (f"{_ENTRIES}:download", "Download, verify and unpack the data."),
    "trial": (f"{_RUNNING}:trial", "Have the site run your code on a few items, for free."),
    "log": (f"{_RUNNING}:log", "Show a trial's log."),
    "submit": (f"{_SENDING}:submit", "Submit a file, an archive or code, for scores."),
    "follow": (f"{_SENDING}:follow", "Wait for a submission, and show how it ended."),
    "submissions": (f"{_ENTRIES}:submissions", "List your team's submissions."),
    "choose": (f"{_ENTRIES}:choose", "Make a submission the entry that counts."),
    "paper": ("affectboard_client.papers:paper", "Hand in your team's paper."),
    "leaderboard": (f"{_ENTRIES}:leaderboard", "Show a track's or a combined leaderboard."),
    "prepare": (f"{_BASELINES}:prepare", "Make a challenge from audio and labels."),
    "baseline": (f"{_BASELINES}:baseline_app", "Train and run the reference systems."),
}
_HELP = """\
Usage: affectboard COMMAND [ARGS]...

  Score predictions offline, and take part in a challenge.

Commands:
{commands}

`affectboard COMMAND --help` describes one. Exit codes: 0 done; 1 the file or
request was refused; 2 wrong usage, or a faulty challenge folder."""


def main() -> None:
    """Run the process's command line, and exit."""
    write_any_script()
    words = sys.argv[1:]
    if not words or not _is_offline(words[0]):
        sys.exit(run(words))
    from affectboard_scoring.contract.process import run_as_command

    run_as_command()
    # An offline command is short, and would spend much of its time in starting and ending.
    gc.disable()  # imports make many objects and no garbage, and arrays hold no cycles
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads spin, and take a core
    code = run(words)
    sys.stdout.flush()
    os._exit(code)  # the system frees everything sooner than the interpreter would


def run(words: list[str]) -> int:
    """Run a command line, without the program's name, and give its exit code."""
    if words == ["--version"]:
        print(version_line())
        return 0
    if not words or words[0] not in COMMANDS:
        return _help(words)
    name, *arguments = words
    try:
        module, _, attribute = COMMANDS[name][0].partition(":")
        command = getattr(import_module(module), attribute)
        if _is_offline(name):
            from .arguments import call

            call(command, name, arguments)
        else:
            _call_with_typer(command, name, arguments)
        sys.stdout.flush()
    except SystemExit as ended:
        return int(ended.code or 0)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        return _explain(error)
    return 0


def _is_offline(name: str) -> bool:
    return name in COMMANDS and COMMANDS[name][0].startswith(_OFFLINE)


def _help(words: list[str]) -> int:
    lines = (f"  {name:<13}{summary}" for name, (_, summary) in COMMANDS.items())
    text = _HELP.format(commands="\n".join(lines))
    if words and words[0] in ("--help", "-h"):
        print(text)
        return 0
    warn(f"{text}\n\nError: No such command {words[0]!r}." if words else text)
    return 2


def _call_with_typer(command: Any, name: str, arguments: list[str]) -> None:
    import typer

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(lambda: None)  # without one, Typer drops the name of its only command
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)
    app([name, *arguments], prog_name="affectboard")


def _explain(error: Exception) -> int:
    """Print an error that a user can act on, and give its exit code. Any other is raised."""
    from affectboard_baselines import INSTALL_HINT
    from affectboard_scoring import ChallengeError, Refusal

    from .errors import SiteError

    if isinstance(error, BrokenPipeError):
        # The reader has left, as `head` does. What is still buffered must go nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    elif isinstance(error, ModuleNotFoundError):
        warn(f"{error}. {INSTALL_HINT}")
    elif isinstance(error, OSError):
        warn(f"{error.filename or 'Error'}: {error.strerror or error}")
    elif isinstance(error, Refusal | SiteError):
        warn(error)
    else:
        raise error
    return 2 if isinstance(error, ChallengeError) else 1
