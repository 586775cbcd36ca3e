"""Passing processes for jobs whose time and libraries must stay out of the scoring worker."""

import logging
import subprocess
import sys
import threading

from django.db import connection

from ..celery import ERRANDS, SIDE
from ..runtime.sweeps import sweep

logger = logging.getLogger(__name__)
# By queue. With two, one organizer's long errand does not hold up another's.
MOST_PROCESSES = {ERRANDS: 2, SIDE: 1}
_PAUSE_SECONDS = 5
_called = threading.Event()


def look_at_once() -> None:
    """Cut the pause short, since somebody is waiting."""
    _called.set()


class SideProcess:
    """One starts when such a job is due, and ends by itself when none is left."""

    def __init__(self) -> None:
        self._running: dict[str, list[subprocess.Popen[bytes]]] = {}
        self._stopping = False

    def keep_offering(self) -> None:
        while not self._stopping:
            _called.wait(_PAUSE_SECONDS)
            _called.clear()
            try:
                for queue in MOST_PROCESSES:
                    self._start_if_needed(queue)
            except Exception as error:
                logger.warning("Could not look for side jobs, and will again: %r", error)
            finally:
                connection.close()

    def _start_if_needed(self, queue: str) -> None:
        running = [one for one in self._running.get(queue, []) if one.poll() is None]
        self._running[queue] = running
        if len(running) < MOST_PROCESSES[queue] and sweep([queue]) and not self._stopping:
            program = [sys.executable, "-u", "-P", "-m", "affectboard.admin_cli"]
            command = [*program, "side_jobs", "--queue", queue]
            running.append(subprocess.Popen(command, stdin=subprocess.DEVNULL))

    def stop(self) -> None:
        """The lease of the job in hand lapses, and the next such process does it again."""
        self._stopping = True
        for running in list(self._running.values()):
            for process in running:
                process.terminate()
