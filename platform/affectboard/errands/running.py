"""Carry out an errand in a worker."""

import logging
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import IO, Any

from django.conf import settings
from django.utils.module_loading import import_string

from affectboard_scoring import Problem, Refusal

from ..challenges.access import is_organizer
from ..runtime import storage
from ..runtime.errors import Denied, Unavailable
from ..runtime.jobs import TimedOut, carry_out
from .asking import keep
from .models import Errand
from .orders import Download, Page, Work

logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_REPORTS = 0.3
_INTERRUPTED = "Its worker stopped during an earlier try, which may have done the work already."


class _Lost(Exception):
    """The errand was deleted, or another worker has it."""


class _Reporter:
    def __init__(self, errand: Errand) -> None:
        self._errand = errand
        self._next_at = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        # A stage that cannot count its work reports only once, so that is never left out.
        if total and time.monotonic() < self._next_at:
            return
        _require_rights(self._errand)  # a load takes minutes, and changes the challenge at its end
        if not self._errand.held().update(stage=stage, done=done, total=total):
            raise _Lost
        self._next_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS


def run(errand_id: int) -> None:
    if errand := Errand.claim(errand_id):
        carry_out(errand, partial(_work, errand), partial(_give_up, errand))


def _require_rights(errand: Errand) -> None:
    user, challenge = errand.user, errand.challenge
    if not user.is_active or (challenge and not is_organizer(user, challenge)):
        raise Denied("You no longer organize this challenge, so nothing was done.")


def _work(errand: Errand) -> None:
    try:
        _require_rights(errand)
        with _sent_file(errand) as file:
            work = Work(errand.user, errand.challenge, file, _Reporter(errand))
            _end(errand, import_string(errand.function)(work, **errand.arguments))
    except _Lost:
        return
    except Unavailable:
        raise  # it may pass
    except Denied as denied:
        _refuse(errand, str(denied))
    except Refusal as refusal:
        _refuse(errand, "", refusal.problems)


@contextmanager
def _sent_file(errand: Errand) -> Iterator[IO[bytes] | None]:
    if not errand.sent:
        yield None
        return
    with tempfile.TemporaryFile(dir=settings.HOME / "scratch") as local:
        with storage.stream(errand.sent) as stored:
            shutil.copyfileobj(stored, local)
        local.seek(0)
        yield local


def _end(errand: Errand, ending: Page | Download) -> None:
    if isinstance(ending, Page):
        _write(errand, page=asdict(ending))
    else:
        with ending.file as file:
            size, stored = file.seek(0, os.SEEK_END), keep(file)
        described = {"name": ending.name, "content_type": ending.content_type}
        if not _write(errand, download={"stored": stored, "size": size, **described}):
            storage.discard(stored)


def _write(errand: Errand, **columns: Any) -> bool:
    """Returns whether the errand was still ours."""
    cleared = {"due_at": None, "sent": "", "stage": "", "done": 0, "total": 0}
    ours = bool(errand.held().update(**cleared | columns))
    if ours and errand.sent:
        storage.discard(errand.sent)
    return ours


def _refuse(errand: Errand, message: str, problems: Sequence[Problem] = ()) -> None:
    if errand.tries > 1:
        message = f"{message} {_INTERRUPTED}".strip()
    listed = [asdict(problem) for problem in problems]
    _write(errand, refusal={"message": message, "problems": listed, "ours": False})


def _give_up(errand: Errand, fault: Exception) -> None:
    logger.error("%r failed in %s", errand, errand.function, exc_info=fault)
    message = "Something broke on our side. The site's log says what, for its operator."
    if isinstance(fault, Unavailable | TimedOut) or errand.tries > errand.most_deaths:
        message = str(fault)
    _write(errand, refusal={"message": message, "problems": [], "ours": True})
