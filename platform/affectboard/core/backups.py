"""Back up and restore. A backup is itself a home folder: a SQLite database, the files and the secret key."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from .. import home
from . import storage
from .errors import Conflict, Invalid

OnProgress = Callable[[str, int, int], None]
_COPY = "copy"
_MADE_BY_MIGRATIONS = ("auth", "contenttypes")
_PASSING = (
    "core.Heartbeat",
    "core.RateWindow",
    "submissions.CheckedFile",
    "organizing.FolderUpload",
)
_MARK = "backup-of-affectboard"


def _models() -> list[type[Model]]:
    found = apps.get_models(include_auto_created=True)
    return [
        m
        for m in found
        if m._meta.app_label not in _MADE_BY_MIGRATIONS and m._meta.label not in _PASSING
    ]


@contextmanager
def _sqlite_copy(path: Path) -> Iterator[None]:
    """Open a database file under the alias _COPY, with today's tables."""
    options = connections.configure_settings({DEFAULT_DB_ALIAS: home.sqlite_settings(path)})[
        DEFAULT_DB_ALIAS
    ]
    connections[_COPY] = DatabaseWrapper(options, _COPY)
    try:
        loader = MigrationLoader(connections[_COPY])
        if any(name not in loader.disk_migrations for name in loader.applied_migrations):
            raise Conflict("That backup comes from a newer Affectboard. Upgrade first.")
        call_command("migrate", database=_COPY, verbosity=0, skip_checks=True)
        yield
    finally:
        connections[_COPY].close()
        del connections[_COPY]


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read the database as of one moment, while the site goes on writing."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN ISOLATION LEVEL REPEATABLE READ"
            if connection.vendor == "postgresql"
            else "BEGIN DEFERRED"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _copy_rows(source: str, target: str, on_progress: OnProgress) -> None:
    models = _models()
    with transaction.atomic(target):  # foreign keys are checked at its end, so the order is free
        for done, model in enumerate(models, 1):
            for row in model._base_manager.using(source).order_by("pk").iterator(500):
                row.save_base(raw=True, force_insert=True, using=target)
            on_progress("copying the database", done, len(models))
        with connections[target].cursor() as cursor:
            for statement in connections[target].ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)


def back_up(folder: Path, on_progress: OnProgress) -> int:
    """Write or refresh a backup, and return how many files were new.

    A file is stored before any row names it and never changes, so copying files after the snapshot misses none.
    """
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARK).exists():
        raise Conflict(f"{folder} is neither empty nor an earlier backup.")
    if folder.resolve() == settings.HOME:
        raise Conflict("A site cannot be backed up onto itself.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _MARK).touch()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        database = Path(scratch) / home.DATABASE
        with _sqlite_copy(database), _snapshot():
            _copy_rows(DEFAULT_DB_ALIAS, _COPY, on_progress)
        files = storage.FolderStorage(folder / home.FILES)
        new = [
            name
            for name in storage.names()
            if not name.startswith(storage.PASSING) and not files.exists(name)
        ]
        for done, name in enumerate(new, 1):
            try:
                with storage.stream(name) as file:
                    files.write(name, file)
            except FileNotFoundError:
                pass  # an upload that was refused, and removed meanwhile
            on_progress("copying files", done, len(new))
        (folder / home.SECRET_KEY).touch(mode=0o600)
        (folder / home.SECRET_KEY).write_text(settings.SECRET_KEY)
        for leftover in folder.glob(f"{home.DATABASE}-*"):
            leftover.unlink()
        database.replace(
            folder / home.DATABASE
        )  # last, so that a failed run leaves the earlier backup whole
    return len(new)


def restore(folder: Path, on_progress: OnProgress) -> None:
    """Fill an empty site from a backup, or from the home folder of a stopped site. The source is not changed."""
    if not (folder / home.DATABASE).is_file():
        raise Invalid(f"{folder} is not a backup: it has no {home.DATABASE}.")
    if get_user_model().objects.exists() or apps.get_model("challenges.Challenge").objects.exists():
        raise Conflict(
            "This site already has accounts or challenges. Restore into a new database or home."
        )
    with tempfile.TemporaryDirectory(dir=settings.HOME / "scratch") as scratch:
        for part in folder.glob(f"{home.DATABASE}*"):
            shutil.copyfile(part, Path(scratch) / part.name)
        with _sqlite_copy(Path(scratch) / home.DATABASE):
            files = [path for path in (folder / home.FILES).rglob("[!.]*") if path.is_file()]
            for done, path in enumerate(files, 1):
                storage.put(path.relative_to(folder / home.FILES).as_posix(), path)
                on_progress("copying files", done, len(files))
            _copy_rows(_COPY, DEFAULT_DB_ALIAS, on_progress)
    if (folder / home.SECRET_KEY).exists():
        (settings.HOME / home.SECRET_KEY).touch(mode=0o600)
        (settings.HOME / home.SECRET_KEY).write_text((folder / home.SECRET_KEY).read_text())
