"""Do baseline runs. Only this module of the site imports the code that trains, and so torch."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from affectboard_baselines import KIT_FILE, runner
from affectboard_baselines.kit.making import users_of_encoders, write_kit
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from affectboard_baselines.workspace import Progress, Workspace
from affectboard_scoring import Refusal, Track

from ..challenges.changes import locked
from ..runtime import storage
from ..runtime.jobs import carry_out, wake_worker
from ..runtime.scratch import scratch_folder
from .copies import SharedStore, participants_copy, results_of
from .handouts import takes_code
from .models import BaselineRun, Shard
from .runs import register, system_on

logger = logging.getLogger(__name__)
Status = BaselineRun.Status


class Stopped(Exception):
    """An organizer stopped the run, or another worker took it over."""


class _Reporter:
    """Writes progress where the console and `run_baselines` read it."""

    def __init__(self, run: BaselineRun, also: Callable[[Progress], None]) -> None:
        self.run, self.also = run, also
        self.first = Progress("", 0, 0)
        self.started = 0.0
        self.written = 0.0

    def __call__(self, progress: Progress) -> None:
        self.also(progress)
        now = time.monotonic()
        if progress.stage != self.first.stage:
            self.first, self.started = progress, now
        if now - self.written > 1:
            self.written = now
            made = progress.done - self.first.done
            left = (
                round((now - self.started) * (progress.total - progress.done) / made)
                if made > 0
                else None
            )
            if not self.run.held().update(progress=vars(progress) | {"seconds_left": left}):
                raise Stopped


def _arguments(
    run: BaselineRun, on_progress: Callable[[Progress], None]
) -> tuple[str, Track, Options, Workspace]:
    workspace = Workspace(settings.HOME / "cache/baselines", SharedStore(), on_progress)
    if SYSTEMS[run.system].combines:
        others = run.track.runs.filter(current=True).exclude(system=run.system)
        workspace.finished = {other.system: results_of(other) for other in others}
    return (
        run.system,
        participants_copy(run.labels).track(run.track.slug),
        Options(**run.options),
        workspace,
    )


def perform(
    run: BaselineRun,
    share_out: bool,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_report: Callable[[list[str]], None] = lambda lines: None,
) -> None:
    """Work on a claimed run. With `share_out`, it waits while other jobs extract its features."""

    def work() -> None:
        with suppress(Stopped):
            if _advance(run, share_out, _Reporter(run, on_progress), on_report):
                soon = timezone.now() + timedelta(seconds=2)
                run.held().update(due_at=soon, message_at=None, tries=0)

    carry_out(run, work, partial(_give_up, run))


def _give_up(run: BaselineRun, fault: Exception) -> None:
    if not isinstance(fault, Refusal):
        logger.error("Run %s failed", run.pk, exc_info=fault)
    _end(run, Status.FAILED, error=str(fault) or repr(fault))


def _advance(
    run: BaselineRun, share_out: bool, reporter: _Reporter, on_report: Callable[[list[str]], None]
) -> bool:
    """Returns whether the run must wait for shards, or for the runs that it combines."""
    if _waits_for_members(run, share_out):
        run.held().update(
            progress={"stage": "waiting for the other systems", "done": 0, "total": 1}
        )
        return True
    if share_out and (left := run.shards.count()):
        total = max(run.progress.get("total", 0), left)
        run.held().update(progress={"stage": "features", "done": total - left, "total": total})
        return True
    system, track, options, workspace = arguments = _arguments(run, reporter)
    if run.status == Status.QUEUED:
        fingerprint = runner.fingerprint(*arguments)
        alike = run.track.runs.filter(system=system, status=Status.DONE, fingerprint=fingerprint)
        if same := alike.last():
            if KIT_FILE not in same.files and takes_code(same.track):
                _add_kit(same, workspace)
            with locked(same.track.challenge):
                if _end(run, Status.UNCHANGED):
                    register(same)
            return False
        report = runner.audio_report(system, track, workspace, options)
        on_report(report)
        run.held().update(status=Status.EXTRACTING, record={"notes": report})
        if share_out and (shards := runner.missing_shards(*arguments)):
            _share_out(run, shards)
            return True
    run.held().update(status=Status.TRAINING)
    _train(run, arguments)
    return False


def _waits_for_members(run: BaselineRun, with_workers: bool) -> bool:
    if not SYSTEMS[run.system].combines:
        return False
    coming = run.track.runs.filter(system__in=_combinable(), due_at__isnull=False)
    # Without workers, a run that nobody holds would never end.
    return (coming if with_workers else coming.filter(due_at__gt=timezone.now())).exists()


def _combinable() -> list[str]:
    return [system.name for system in SYSTEMS.usable() if system.can_be_combined]


@transaction.atomic
def _share_out(run: BaselineRun, names: list[str]) -> None:
    run.held().update(progress={"stage": "features", "done": 0, "total": len(names)})
    for name in names:
        shard, new = Shard.objects.select_for_update().get_or_create(name=name)
        shard.runs.add(run)
        if new:
            wake_worker(shard)


def extract(shard: Shard) -> None:
    """If this fails, the runs that waited extract the shard themselves and report the cause."""
    runs = list(shard.runs.filter(due_at__isnull=False))

    def work() -> None:
        if runs:
            runner.extract_shard(*_arguments(runs[0], lambda progress: None), shard.name)
            logger.info("Extracted %s", shard.name)
        _release(shard, runs)

    def give_up(fault: Exception) -> None:
        logger.error("Could not extract %s", shard.name, exc_info=fault)
        _release(shard, runs)

    carry_out(shard, work, give_up)


def _release(shard: Shard, runs: list[BaselineRun]) -> None:
    with transaction.atomic():
        for finished in Shard.objects.select_for_update().filter(pk=shard.pk):
            finished.delete()
    for run in runs:
        if not run.shards.exists():
            wake_worker(run)


def _train(run: BaselineRun, arguments: tuple[str, Track, Options, Workspace]) -> None:
    with scratch_folder() as scratch:
        out = scratch
        record = runner.train(*arguments, out)
        record |= _write_kit(run, out, out / KIT_FILE, arguments[-1])
        if features := system_on(run.labels, run.track, run.system).features_file:
            runner.export_features(*arguments, out / features)
        files = {
            path.relative_to(out).as_posix(): _store(run, path)
            for path in sorted(out.rglob("*"))
            if path.is_file()
        }
    members = run.track.runs.filter(current=True, system__in=arguments[-1].finished)
    if any(member.departures for member in members if member.system in _combinable()):
        run.departures = [*run.departures, "of changed recipes"]
    result = {"record": record, "fingerprint": record["fingerprint"], "files": files}
    with locked(run.track.challenge):
        if _end(run, Status.DONE, departures=run.departures, **result):
            register(run)
    logger.info("Trained %s on %s/%s", run.system, run.track.challenge.slug, run.track.slug)


def _write_kit(run: BaselineRun, weights: Path, kit: Path, workspace: Workspace) -> dict[str, str]:
    """Gives what the run's record should say, if there can be none."""
    try:
        # An encoder has hundreds of megabytes, so it is stored only where a kit can be sent.
        if takes_code(run.track) or not users_of_encoders(read_model(weights)):
            write_kit(weights, kit, workspace)
    except Refusal as refusal:
        return {"no_kit": str(refusal)}
    return {}


def _add_kit(run: BaselineRun, workspace: Workspace) -> None:
    """For a run that was trained before its track took code."""
    with scratch_folder() as scratch:
        run.record.pop("no_kit", None)
        run.record |= _write_kit(run, results_of(run), kit := scratch / KIT_FILE, workspace)
        if kit.exists():
            run.files[KIT_FILE] = _store(run, kit)
    run.save(update_fields=["record", "files"])


def _store(run: BaselineRun, file: Path) -> storage.StoredFile:
    return storage.put_by_content(f"baselines/{run.track.challenge.slug}", file)


def _end(run: BaselineRun, status: str, **fields: Any) -> bool:
    return bool(
        run.held().update(
            status=status, due_at=None, progress={}, finished_at=timezone.now(), **fields
        )
    )
