import logging
import signal
import time
from typing import Any

from django.core.management import CommandError, CommandParser
from rich.console import Console

from affectboard_baselines import INSTALL_HINT, can_train, install_note
from affectboard_baselines.console import progress_bar
from affectboard_baselines.workspace import Progress
from affectboard_scoring.contract.problems import listed

from ....celery import TRAINING
from ....challenges.access import challenge_named
from ....challenges.models import Challenge, Track
from ....leaderboards.rebuilding import rank_stale
from ....runtime.models import Heartbeat
from ....server.children import stop_with_supervisor
from ....submissions.evaluation import evaluate
from ....training.models import BaselineRun
from ....training.runs import (
    may_be_official,
    name_official,
    needs_of,
    plan,
    request_run,
    run_options,
    stop_run,
    system_names,
    unscored_baselines,
)
from ...base import SiteCommand, lower_priority
from ...results_table import results_tables

_FLAGS = ("seeds", "epochs", "device", "short", "search", "encoder")
_ENDINGS = {"done": "trained", "unchanged": "already trained on this data with these settings"}


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


class Command(SiteCommand):
    help = "Train the reference systems, score them and put them on the leaderboards."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "slugs", nargs="*", metavar="SLUG", help="loaded challenges (default: all of them)"
        )
        parser.add_argument(
            "--system",
            action="append",
            default=[],
            choices=system_names(),
            help="default: all that suit a track and need no download",
        )
        parser.add_argument(
            "--track", action="append", default=[], help="default: all that the system suits"
        )
        parser.add_argument(
            "--seeds", type=count, help="how many seeds to train (default: the recipe's)"
        )
        parser.add_argument("--epochs", type=count, help="the most epochs (default: the recipe's)")
        parser.add_argument(
            "--device", default="auto", help="cpu, cuda, cuda:1... (default: a GPU if one works)"
        )
        parser.add_argument(
            "--short", action="store_true", help="short recipes, marked as such on the boards"
        )
        parser.add_argument(
            "--search",
            action="store_true",
            default=None,
            help="botw: search over topologies and optimisers",
        )
        parser.add_argument(
            "--encoder", help="pretrained systems: a model's name on the hub, or a folder"
        )
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            dest="assignments",
            metavar="NAME=VALUE",
            help="a system's own option; `affectboard baseline systems` lists them",
        )
        parser.add_argument(
            "--official",
            choices=[name for name in system_names() if may_be_official(name)],
            metavar="SYSTEM",
            help="make this the official baseline of the tracks on which it has finished",
        )
        parser.add_argument(
            "--queue",
            action="store_true",
            help="leave the work to training workers, even if none runs yet",
        )

    def handle(
        self,
        *args: Any,
        slugs: list[str],
        system: list[str],
        track: list[str],
        queue: bool,
        official: str | None,
        **given: Any,
    ) -> None:
        stop_with_supervisor()
        lower_priority()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        logging.getLogger("affectboard").setLevel(logging.WARNING)
        challenges = [challenge_named(slug) for slug in slugs] or list(
            Challenge.objects.order_by("pk")
        )
        wanted = self._plan(challenges, system, track)
        flags = {name: given[name] for name in _FLAGS}
        options = run_options([name for _, name in wanted], given["assignments"], **flags)
        self.may_train = not queue
        self.reported: set[str] = set()
        self.runs: list[BaselineRun] = []
        try:
            if queue or TRAINING in Heartbeat.served_queues():
                self.stdout.write(f"{len(wanted)} runs go to the training workers.")
                queued = [request_run(None, *pair, options, queue=True) for pair in wanted]
                for number, run in enumerate(queued, 1):
                    self._follow(run, f"{number}/{len(wanted)}", here=False)
            else:
                self._require_training_packages()
                for number, pair in enumerate(wanted, 1):
                    self._follow(
                        request_run(None, *pair, options, queue=False),
                        f"{number}/{len(wanted)}",
                        here=True,
                    )
        except KeyboardInterrupt:
            raise CommandError(
                "Interrupted. The same command resumes where this one stopped."
            ) from None
        if official:
            self._name_official(official, {track for track, _ in wanted})
        console = Console(file=self.stdout._out, width=None if self.stdout.isatty() else 160)
        for challenge in challenges:
            for table in results_tables(challenge):
                console.print("", table)
        if unfinished := [run for run in self.runs if run.status not in _ENDINGS]:
            raise CommandError(f"{len(unfinished)} of {len(self.runs)} runs did not finish.")

    def _plan(
        self, challenges: list[Challenge], systems: list[str], tracks: list[str]
    ) -> list[tuple[Track, str]]:
        if not challenges:
            raise CommandError("No challenge is loaded. Run load_challenge first.")
        known = sorted({track.slug for challenge in challenges for track in challenge.tracks.all()})
        if unknown := [name for name in tracks if name not in known]:
            raise CommandError(
                f"There is no track {listed(unknown)}. The tracks are: {listed(known)}."
            )
        wanted = [pair for challenge in challenges for pair in plan(challenge, systems, tracks)]
        for name in set(systems) - {system for _, system in wanted}:
            raise CommandError(f"{name} suits none of these tracks: it needs {needs_of(name)}.")
        return wanted

    def _name_official(self, system: str, tracks: set[Track]) -> None:
        finished = [one for one in tracks if one.runs.filter(system=system, current=True).exists()]
        if not finished:
            raise CommandError(f"{system} has finished on none of these tracks. Train it first.")
        for track in finished:
            name_official(None, track, system)
            rank_stale(track.challenge)

    def _require_training_packages(self) -> None:
        if not can_train():
            raise CommandError(install_note() or INSTALL_HINT)

    def _follow(self, run: BaselineRun, position: str, here: bool) -> None:
        challenge = run.track.challenge
        started = time.monotonic()
        label = f"[{position}] {run.system} on {challenge.slug}/{run.track.slug}"
        with progress_bar(label) as show:
            mine = run if here and run.status == run.Status.QUEUED and run.tries == 1 else None
            while run.due_at:
                if mine:
                    self._work(mine, show)
                else:
                    time.sleep(0.3)
                run.refresh_from_db()
                if run.progress:
                    show(Progress(*(run.progress[name] for name in ("stage", "done", "total"))))
                self._report(run.record.get("notes", []))
                deserted = here or (self.may_train and TRAINING not in Heartbeat.served_queues())
                # Nobody else is left to do it.
                mine = BaselineRun.claim(run.pk) if deserted else None
        while waiting := unscored_baselines(challenge):
            for evaluation in waiting:
                evaluate(evaluation)
            time.sleep(0.05)
        rank_stale(challenge)
        ending = _ENDINGS.get(run.status) or f"{run.status}. {run.error}"
        self.stdout.write(f"{label}: {ending} ({time.monotonic() - started:.0f} s)")
        self.runs.append(run)

    def _work(self, run: BaselineRun, show: Any) -> None:
        self._require_training_packages()
        from ....training.work import perform

        try:
            perform(run, share_out=False, on_progress=show, on_report=self._report)
        except KeyboardInterrupt:
            stop_run(None, run)
            raise

    def _report(self, lines: list[str]) -> None:
        for line in lines:
            if line not in self.reported:
                self.reported.add(line)
                self.stdout.write(f"  {line}")
