"""A passing process for jobs whose time and libraries must stay out of the scoring worker."""

import logging
import subprocess
import sys
import threading

from django.db import connection

from ..celery import SIDE
from ..runtime.sweeps import sweep

logger = logging.getLogger(__name__)
_PAUSE_SECONDS = 5


class SideProcess:
    """It starts when such a job is due, and ends by itself when none is left."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()

    def keep_offering(self) -> None:
        while not self._stopping.wait(_PAUSE_SECONDS):
            try:
                self._run_if_needed()
            except Exception as error:
                logger.warning("Could not look for side jobs, and will again: %r", error)

    def _run_if_needed(self) -> None:
        try:
            chores = sweep([SIDE])
        finally:
            connection.close()
        if chores and not self._stopping.is_set():
            command = [sys.executable, "-u", "-P", "-m", "affectboard.admin_cli", "side_jobs"]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
            self._process.wait()

    def stop(self) -> None:
        """The lease of the job in hand lapses, and the next such process does it again."""
        self._stopping.set()
        if self._process:
            self._process.terminate()
