"""Run every check at once, each with a time limit, so that one that hangs hides no other."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from django.db import connection

from ..runtime import disk
from . import records, services
from .findings import Finding, Level, cause


@dataclass
class _Check:
    name: str
    run: Callable[[], Iterator[Finding]]
    remedy: str  # if it raises an error or hangs
    seconds: float = 10
    _found: list[Finding] = field(default_factory=list)

    def start(self) -> None:
        self._until = time.monotonic() + self.seconds
        # A daemon, since the command must end even if the check never does.
        self._thread = threading.Thread(target=self._collect, daemon=True)
        self._thread.start()

    def _collect(self) -> None:
        try:
            self._found.extend(self.run())
        except Exception as error:
            remedy = "Make room on its disk." if disk.is_full(error) else self.remedy
            self._found.append(Finding(Level.PROBLEM, f"It failed: {cause(error)}.", remedy))
        finally:
            connection.close()

    def findings(self) -> list[Finding]:
        self._thread.join(max(self._until - time.monotonic(), 0))
        if self._thread.is_alive():
            return [Finding(Level.PROBLEM, f"No answer came in {self.seconds} s.", self.remedy)]
        return self._found


def examine(mail_to: str | None = None) -> Iterator[tuple[str, Finding]]:
    """Each finding, with the name of its check."""
    again = "See that the database answers, and try again."
    database = _Check(
        "database",
        services.database,
        "Start the database, and check the host, user and password in DATABASE_URL."
        if connection.vendor == "postgresql"
        else "See that this user may write the file. If it is damaged, restore a backup.",
    )
    independent = [
        _Check(
            "broker",
            services.broker,
            "Start it, and check CELERY_BROKER_URL. Meanwhile, work begins a few seconds late.",
        ),
        _Check(
            "storage",
            services.stored_files,
            "Check the folder's owner, or the bucket in AFFECTBOARD_STORAGE_URL and the AWS_ keys.",
        ),
        _Check(
            "mail",
            partial(services.mail, mail_to),
            "Check EMAIL_URL and EMAIL_FROM. Port 587 takes smtp+tls://, and 465 smtps://.",
        ),
        _Check("disk", services.disks, "See that the disk of AFFECTBOARD_HOME is mounted."),
        _Check(
            "address",
            services.address,
            "Start the site, and check AFFECTBOARD_URL, its DNS record, proxy and certificate.",
        ),
        _Check("engine", services.engine, "Check AFFECTBOARD_ENGINE.", seconds=60),
    ]
    dependent = [
        _Check("workers", records.workers, again),
        _Check("backup", records.backups, again),
    ]
    for check in (database, *independent):
        check.start()
    found = database.findings()
    yield from ((database.name, finding) for finding in found)
    usable = all(finding.level != Level.PROBLEM for finding in found)
    for check in dependent if usable else []:
        check.start()
    for check in (*independent, *dependent):
        if usable or check in independent:
            yield from ((check.name, finding) for finding in check.findings())
        else:
            yield check.name, Finding(Level.SKIPPED, "This check needs the database.")
