"""Ask an organizer's scorer from a process that may not reach the engine, and wait for it."""

import hashlib
import io
import time
import uuid
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any

import msgspec
from django.dispatch import receiver
from django.utils import timezone

from affectboard_scoring import Predictions, Report
from affectboard_scoring.contract.spec import ScorerSpec
from affectboard_scoring.sandbox import EngineFault, make_readable
from affectboard_scoring.scorer.own.answers import Answer
from affectboard_scoring.scorer.own.reports import own_reports
from affectboard_scoring.scorer.scorer import Scorer

from ..celery import SCORERS
from ..challenges.specs import StoredTrack
from ..runtime import containers, storage
from ..runtime.errors import Conflict
from ..runtime.jobs import carry_out, wake_worker
from ..runtime.models import Heartbeat
from ..runtime.scratch import scratch_folder
from ..runtime.sweeps import tidying
from .models import ScorerCall
from .own_scorer import run_in_container

_KEPT_FOR = timedelta(days=1)  # as long as a folder's preview
_LONGEST_QUEUE = 600  # seconds
_REQUEST = "request.json"
_NO_WORKER = (
    f"No worker serves the queue “{SCORERS}”, so the organizers' scorer cannot run. "
    f"The site's operator starts one with: affectboard-admin worker {SCORERS}"
)
_in_command = ContextVar("in_command", default=False)


@contextmanager
def in_command() -> Iterator[None]:
    """A command needs no running site: where no worker would answer, it starts the container."""
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def reports_on_worker(
    spec: StoredTrack, scored: Sequence[tuple[Scorer, Predictions]]
) -> list[Report]:
    """For predictions that are no submission. Raises `ScorerFailure` or `Conflict`."""
    assert spec.scorer and spec.scorer_files
    archive = storage.read(spec.scorer_files.stored)
    return own_reports(spec, scored, partial(call, archive, spec.scorer))


def call(archive: bytes, scorer: ScorerSpec, request: bytes, seconds: float) -> Answer:
    """Not within a transaction. A good answer is kept, so a folder loads as its preview said."""
    asked = msgspec.json.encode([scorer, containers.image_for(scorer.image)])
    digest = hashlib.sha256(asked + archive + request).hexdigest()
    for earlier in ScorerCall.objects.filter(digest=digest, due_at=None, fault=""):
        if not (kept := Answer.read(earlier.answer.encode())).error:  # its asker may have died
            return kept
    packed = io.BytesIO(archive)
    with zipfile.ZipFile(packed, "a") as both:
        both.writestr(_REQUEST, request)
    job = ScorerCall(digest=digest, scorer=msgspec.to_builtins(scorer), seconds=seconds)
    if SCORERS in Heartbeat.served_queues():
        _wait_for_worker(job, packed.getvalue())
    elif _in_command.get():
        return _run(job, packed.getvalue())
    else:
        raise Conflict(_NO_WORKER)
    answer = Answer.read(job.answer.encode())
    if job.fault or answer.error:  # the next try may go better, with another image say
        job.delete()
    if job.fault:
        raise Conflict(f"The scorer could not be started. {job.fault}")
    return answer


def _wait_for_worker(job: ScorerCall, packed: bytes) -> None:
    job.stored = storage.put(storage.WAITING + uuid.uuid4().hex, packed)
    job.save()
    wake_worker(job)
    last_moment = time.monotonic() + _LONGEST_QUEUE + job.seconds
    try:
        while job.due_at:
            if SCORERS not in Heartbeat.served_queues():
                raise Conflict(_NO_WORKER)
            if time.monotonic() > last_moment:
                raise Conflict("The workers for scorers are too busy just now. Try again.")
            time.sleep(0.1)
            job.refresh_from_db()
    finally:
        if job.due_at:
            job.delete()
        storage.discard(job.stored)


def answer_call(pk: int) -> None:
    """In a worker."""
    if (job := ScorerCall.claim(pk)) is None:
        return

    def work() -> None:
        answer = msgspec.json.encode(_run(job, storage.read(job.stored))).decode()
        job.held().update(answer=answer, due_at=None)

    def give_up(fault: Exception) -> None:
        told = str(fault) if isinstance(fault, EngineFault) else repr(fault)
        job.held().update(fault=told, due_at=None)

    carry_out(job, work, give_up)


def _run(job: ScorerCall, packed: bytes) -> Answer:
    with scratch_folder() as scratch:
        files = scratch / "files"
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            archive.extractall(files, [name for name in archive.namelist() if name != _REQUEST])
            request = archive.read(_REQUEST)
        make_readable(files)
        scorer = msgspec.convert(job.scorer, ScorerSpec)
        return run_in_container(files, scorer, request, job.seconds)


@receiver(tidying)
def _forget_old(**_: Any) -> None:
    for job in ScorerCall.objects.filter(created_at__lt=timezone.now() - _KEPT_FOR):
        storage.discard(job.stored)
        job.delete()
