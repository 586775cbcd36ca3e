"""A process of the site, as its supervisor starts, watches and stops it."""

import contextlib
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from django.core.management import call_command
from django.db import connection

logger = logging.getLogger(__name__)
_SUPERVISOR = "AFFECTBOARD_SUPERVISOR"
_GRACE = 10
# On macOS, system libraries crash in a process that goes on after a fork: naming the process,
# looking up a host or a proxy, and opening a database all use them.
MAY_FORK = sys.platform != "darwin"


def replace_process(*arguments: str) -> NoReturn:
    """Replace this process with a fresh run of one of our commands."""
    os.execv(
        sys.executable, [sys.executable, "-u", "-P", "-m", "affectboard.admin_cli", *arguments]
    )


def stop_with_supervisor() -> None:
    """In a child: end when the supervisor is gone, even if that was killed."""

    def watch(supervisor: int) -> None:
        while os.getppid() == supervisor:
            time.sleep(0.5)
        os.killpg(0, signal.SIGTERM)
        time.sleep(_GRACE)
        os.killpg(0, signal.SIGKILL)

    if supervisor := os.environ.get(_SUPERVISOR):
        threading.Thread(target=watch, args=[int(supervisor)], daemon=True).start()


@dataclass
class Child:
    arguments: list[str]
    wanted: Callable[[], bool] = lambda: True
    once: bool = False
    is_program: bool = False  # else the arguments name one of our commands
    shares_memory: bool = (
        False  # at its first start only: later, the supervisor holds connections to the broker
    )
    pid: int | None = None
    exit_code: int | None = None

    def keep_running(self) -> None:
        if self.pid and self._ended():
            if self.once:
                return
            logger.warning(
                "%s ended with code %s; starting it again", self.arguments[0], self.exit_code
            )
            self.reap()
        if not self.wanted():
            self.terminate()
            self.reap()
        elif self.pid is None:
            self._start()

    def _start(self) -> None:
        supervisor = os.getpid()
        connection.close()
        sys.stdout.flush()
        self.pid = os.fork()
        self.exit_code = None
        if self.pid:
            self.shares_memory = False
            return
        try:
            # So Ctrl-C reaches only the supervisor, and the child's own children can be ended.
            os.setsid()
            os.environ[_SUPERVISOR] = str(supervisor)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            if self.is_program:
                os.execvp(self.arguments[0], self.arguments)
            if not (self.shares_memory and MAY_FORK):
                replace_process(*self.arguments)
            call_command(*self.arguments)
        except Exception:
            logger.exception("%s failed", self.arguments[0])
            os._exit(1)
        finally:
            os._exit(0)  # never return into the supervisor's loop

    def _ended(self) -> bool:
        if self.pid and self.exit_code is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.exit_code = os.waitstatus_to_exitcode(status) if pid else None
        return self.exit_code is not None

    def terminate(self) -> None:
        if self.pid and not self._ended():
            os.kill(self.pid, signal.SIGTERM)

    def reap(self) -> None:
        """Wait for the process, then end whatever it left behind."""
        if self.pid is None:
            return
        until = time.monotonic() + _GRACE
        while not self._ended() and time.monotonic() < until:
            time.sleep(0.05)
        ended_long_ago = self.once and self._ended()  # its number may be another's by now
        if not ended_long_ago:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        if not self._ended():
            os.waitpid(self.pid, 0)
        self.pid = None
