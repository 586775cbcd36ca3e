"""The base of our management commands."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from affectboard_baselines.console import progress_bar
from affectboard_baselines.workspace import Progress
from affectboard_scoring import Refusal

from ..runtime import disk
from ..runtime.errors import Denied

_MIGRATION_LOCK = -1  # challenges take the advisory locks of their own ids


def database_is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare_database() -> None:
    """Create or upgrade the tables, one process at a time."""
    shared = connection.vendor == "postgresql"
    with FileLock(settings.HOME / "scratch/migrate.lock"):
        if not database_is_behind():
            return
        if shared:
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        finally:
            if shared:
                connection.close()


def lower_priority() -> None:
    """For a process that trains: scoring and pages come first on a shared machine."""
    os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), 10))


@contextmanager
def showing_progress(label: str) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of a stage, the work done and the work in all."""
    with progress_bar(label) as show:
        yield lambda stage, done, total: show(Progress(stage, done, total))


class SiteCommand(BaseCommand):
    """Prepares a new home by itself, and reports a refusal without a traceback."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def prepare_for(self, options: dict[str, Any]) -> None:
        prepare_database()

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            self.prepare_for(options)
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(
                "nothing was changed.\n" + "\n".join(f"- {p}" for p in refusal.problems)
            ) from None
        except (Denied, OperationalError, OSError) as error:
            raise CommandError(disk.explain(error)) from None
