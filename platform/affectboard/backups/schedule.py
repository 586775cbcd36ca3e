"""Start a backup when one is due, in a passing process of low priority."""

import logging
import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from .folders import site_is_empty
from .models import Backup
from .series import record_failure

logger = logging.getLogger(__name__)
_PAUSE_SECONDS = 600  # also after a start, when the site has other things to do
_AFTER_A_TRY = timedelta(hours=1)
_LONGEST = timedelta(hours=20)


def is_due() -> bool:
    now, scheduled = timezone.now(), Backup.objects.filter(scheduled=True)
    made = scheduled.filter(started_at__gt=now - timedelta(hours=settings.BACKUP_HOURS))
    tried = scheduled.filter(finished_at=None, started_at__gt=now - _AFTER_A_TRY)
    return settings.BACKUP_FOLDER is not None and not (
        made.exclude(finished_at=None).exists() or tried.exists() or site_is_empty()
    )


class Schedule:
    """Call `tick` often, and `stop` at the end. It outlives a database that is down."""

    def __init__(self) -> None:
        self._looked_at = time.monotonic()
        self._started_at = timezone.now()
        self._process: subprocess.Popen[bytes] | None = None

    def tick(self) -> None:
        if time.monotonic() - self._looked_at < _PAUSE_SECONDS:
            return
        self._looked_at = time.monotonic()
        try:
            close_old_connections()
            if self._process:
                self._watch(self._process)
            elif is_due():
                self._start()
        except Exception as error:
            logger.warning("Could not see to the backup, and will again: %r", error)

    def _start(self) -> None:
        self._started_at = timezone.now()
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-P", "-m", "affectboard.admin_cli", "backup", "--scheduled"],
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # so Ctrl-C reaches only its parent, which calls `stop`
        )

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        if process.poll() is None:
            if timezone.now() - self._started_at < _LONGEST:
                return
            process.kill()
            cause = "It was stopped after 20 hours. Its disk may be hanging."
        elif process.returncode < 0:
            cause = f"It was killed by signal {-process.returncode}; it may be short of memory."
        else:
            cause = ""  # it has told of any failure itself
        self._process = None
        if cause:
            runs = Backup.objects.filter(scheduled=True, started_at__gte=self._started_at)
            if backup := runs.filter(finished_at=None, error="").first():
                record_failure(backup, cause)

    def stop(self) -> None:
        """The next backup clears away what this one leaves."""
        if self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
