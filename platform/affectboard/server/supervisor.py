"""Run a whole site on one machine: start its processes, restart one that dies, stop them all."""

import contextlib
import http.client
import os
import signal
import socket
import time
from collections.abc import Callable

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError
from django.utils import timezone

from .. import home
from ..celery import MAIL, SCORING, TRAINING
from ..runtime.containers import served_queues
from ..runtime.sweeps import INTERVAL, Tidier, job_models
from .children import Child
from .memory import preload


class StopSignal:
    """A plain flag: a second signal can interrupt the first's handler, and would await its lock."""

    def __init__(self) -> None:
        self.received = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Leave nohup its effect.
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, lambda *_: setattr(self, "received", True))

    def pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.received and time.monotonic() < until:
            time.sleep(0.1)


class _TrainingDemand:
    """The training worker holds torch in memory, so it runs only while it has work."""

    def __init__(self) -> None:
        self._needed = False

    def __call__(self) -> bool:
        jobs = [model._default_manager for model in job_models() if model.queue == TRAINING]
        unfinished = {"due_at__isnull": False} if self._needed else {"due_at__lte": timezone.now()}
        with contextlib.suppress(DatabaseError):
            self._needed = any(job.filter(**unfinished).exists() for job in jobs)
        return self._needed


def claim_port(port: int) -> int:
    """Check that the port is free (0 picks one). It becomes the site's address if none is set."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Port {port} cannot be used: {error}. Choose another with --port."
            ) from None
        port = probe.getsockname()[1]
    if not os.environ.get("AFFECTBOARD_URL"):
        settings.SITE_URL = f"http://127.0.0.1:{port}"
        (settings.HOME / home.ADDRESS).write_text(settings.SITE_URL)
    return port


def _answers(port: int) -> bool:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=2)) as web:
        try:
            web.request("GET", "/healthz")
            return web.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False


def supervise(
    port: int, on_ready: Callable[[], list[Child]], share_memory: bool, on_tick: Callable[[], None]
) -> None:
    """Run until told to stop. `on_ready`, called once the site answers, may add children."""
    stopping = StopSignal()
    tidier = Tidier()
    # A slow mail server must not delay scores; printing takes no time.
    workers = [[SCORING, MAIL]] if settings.MAIL_IS_PRINTED else [[SCORING], [MAIL]]
    workers += [[queue] for queue in served_queues()]
    lasting = [["web", "--bind", f"127.0.0.1:{port}"], *(["worker", *queues] for queues in workers)]
    children = [Child(arguments, shares_memory=share_memory) for arguments in lasting]
    if share_memory:
        preload()
    children.append(Child(["worker", TRAINING], wanted=_TrainingDemand()))
    ready = False
    try:
        while not stopping.received:
            for child in children:
                child.keep_running()
            if ready:
                tidier.tick()
                on_tick()
            elif ready := _answers(port):
                children += on_ready()
            stopping.pause(INTERVAL if ready else 0.1)
    finally:
        for child in children:
            child.terminate()
        for child in children:
            child.reap()
