"""Run a team's code, in a worker."""

import logging
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import cast

from django.conf import settings
from django.db import Error

from affectboard_scoring import ChallengeError, Problem, Refusal, sandbox
from affectboard_scoring.programs.inputs import manifest_of
from affectboard_scoring.programs.running import prediction_file, program_for
from affectboard_scoring.scorer.predictions import check_file

from ..challenges.models import LabelVersion
from ..challenges.stored import manifest_for
from ..runtime import containers
from ..runtime.jobs import carry_out
from .inputs import staged_code, staged_inputs
from .models import Run
from .outcomes import Outcome, fail_run, finish, refuse_damaged
from .sending import limits_of
from .turns import take_turn

logger = logging.getLogger(__name__)
_LOOK_SECONDS = 2
_LIVE_LOG = 20_000
_TOO_MUCH = "The program wrote more to /output than the track allows."
_ENDINGS = {
    sandbox.Status.CRASHED: Run.Status.CRASHED,
    sandbox.Status.OUT_OF_TIME: Run.Status.OUT_OF_TIME,
    sandbox.Status.OUT_OF_MEMORY: Run.Status.OUT_OF_MEMORY,
}


class _Stopped(Exception):
    """By an organizer, or since another worker has taken the run over."""


def run_next(run_id: int) -> None:
    """Do the run whose turn it is, on the queue of this one."""
    queue = Run.objects.filter(pk=run_id).values_list("on_queue", flat=True).first()
    if run := queue and take_turn(queue):
        carry_out(run, partial(_work, run), partial(_give_up, run))


def _give_up(run: Run, fault: Exception) -> None:
    logger.error("Run %s failed", run.pk, exc_info=fault)
    fail_run(run, str(fault) or repr(fault))


def _work(run: Run) -> None:
    try:
        with suppress(_Stopped):
            _run(run)
    except Exception:
        with suppress(Error):
            run.held().update(status=Run.Status.QUEUED)  # it may be postponed
        raise


def _run(run: Run) -> None:
    challenge = run.phase.challenge
    labels = cast(LabelVersion, challenge.labels)
    with ExitStack() as using:
        try:
            code = using.enter_context(staged_code(run.code, challenge.slug))
        except Refusal as refusal:
            refuse_damaged(run, str(refusal))
            return
        inputs = using.enter_context(staged_inputs(run, labels))
        scratch = using.enter_context(tempfile.TemporaryDirectory(dir=settings.HOME / "scratch"))
        image = labels.specs[run.track.slug].sandbox.image
        limits = limits_of(labels, run.track, trial=run.submission_id is None)
        program = program_for(code, inputs, run.track.slug, image, limits)
        output = Path(scratch, "output")
        ended = containers.run(program, output, _watcher(run))
        outcome = _outcome(run, labels, ended, inputs, output)
    finish(run, labels, outcome)


def _watcher(run: Run) -> Callable[[str], None]:
    """It keeps the end of the log where a page can show it, and so learns if the run is stopped."""
    log, looked_at = "", time.monotonic()

    def watch(text: str) -> None:
        nonlocal log, looked_at
        log = (log + text)[-_LIVE_LOG:]
        if time.monotonic() - looked_at > _LOOK_SECONDS:
            looked_at = time.monotonic()
            with suppress(Error):  # an hour's run outlives a database that restarts
                if not run.held().update(log=log):
                    raise _Stopped

    return watch


def _storable(problems: list[Problem]) -> list[str]:
    """They quote the output, and PostgreSQL stores no NUL and no half of a character."""
    return [str(one).encode(errors="replace").decode().replace("\0", "") for one in problems]


def _outcome(
    run: Run, labels: LabelVersion, ended: sandbox.Ended, inputs: Path, output: Path
) -> Outcome:
    manifest = manifest_for(labels, run.track, run.phase) if run.submission else manifest_of(inputs)
    status = _ENDINGS.get(ended.status, Run.Status.INVALID_OUTPUT)
    outcome = Outcome(status, manifest.split, len(manifest.ids), ended.seconds, ended.log)
    if ended.status == sandbox.Status.TOO_MUCH_OUTPUT:
        outcome.problems = [_TOO_MUCH]
    elif ended.status == sandbox.Status.CRASHED and ended.exit_code:
        outcome.problems = [f"Its exit code was {ended.exit_code}."]
    elif ended.status == sandbox.Status.FINISHED:
        try:
            data = prediction_file(output)
            outcome.warnings = _storable(check_file(manifest, data).warnings)
        except ChallengeError:
            raise
        except Refusal as refusal:
            outcome.problems = _storable(refusal.problems)
        except Exception as error:
            # If odd output could pass for a fault of ours, a program could win its attempt back.
            logger.exception("The output of run %s could not be read", run.pk)
            outcome.problems = [f"The output could not be read ({type(error).__name__})."]
        else:
            outcome.status, outcome.data = Run.Status.PASSED, data
    return outcome
