"""Copy every row between the site's database and a SQLite file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, router, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from .. import home
from ..runtime import storage
from ..runtime.errors import Conflict
from .named_files import Sizes, named_by

OnProgress = Callable[[str, int, int], None]
COPY = "copy"
_VALUES_AT_ONCE = 400  # few, since a stored board may take megabytes
_MADE_BY_MIGRATIONS = ("auth", "contenttypes")


@contextmanager
def opened(path: Path) -> Iterator[None]:
    """Open a database file under the alias COPY."""
    options = connections.configure_settings({DEFAULT_DB_ALIAS: home.sqlite_settings(path)})
    connections[COPY] = DatabaseWrapper(options[DEFAULT_DB_ALIAS], COPY)
    try:
        yield
    finally:
        connections[COPY].close()
        del connections[COPY]


class _ToCopy:
    """A router, without which a data migration's queries would go to the site's own database."""

    def db_for_read(self, model: type[Model], **hints: object) -> str:
        return COPY

    db_for_write = db_for_read


def migrate_copy() -> None:
    loader = MigrationLoader(connections[COPY])
    if any(name not in loader.disk_migrations for name in loader.applied_migrations):
        raise Conflict("That backup comes from a newer Affectboard. Upgrade first.")
    router.routers.insert(0, _ToCopy())
    try:
        call_command("migrate", database=COPY, verbosity=0, skip_checks=True)
    finally:
        router.routers.pop(0)


def require_sound_copy() -> None:
    with connections[COPY].cursor() as cursor:
        (verdict,) = cursor.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise Conflict(f"The backup's database is damaged: {verdict}")


def database_size() -> int:
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_database_size(current_database())"
            if connection.vendor == "postgresql"
            else "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        return int(cursor.fetchone()[0])


@contextmanager
def snapshot() -> Iterator[None]:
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


def _models() -> list[type[Model]]:
    """All but those that say `backed_up = False`."""
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in _MADE_BY_MIGRATIONS and getattr(model, "backed_up", True)
    ]


def _lasting_rows(model: type[Model], alias: str) -> Iterator[Model]:
    """A row that names a passing file passes with it."""
    for row in model._base_manager.using(alias).order_by("pk").iterator(500):
        if not any(name.startswith(storage.PASSING) for name in named_by(row)):
            yield row


def named_files(alias: str) -> Sizes:
    named: Sizes = {}
    for model in _models():
        for row in _lasting_rows(model, alias):
            named |= named_by(row)
    return named


def _insert(model: type[Model], rows: Iterator[Model], alias: str) -> None:
    """Just as it is: `save` would send signals, and `bulk_create` would renew timestamps."""
    manager: Any = model._base_manager
    fields = model._meta.concrete_fields
    while some := list(islice(rows, _VALUES_AT_ONCE // len(fields))):
        manager._insert(some, fields=fields, raw=True, using=alias)


def copy_rows(source: str, target: str, on_progress: OnProgress) -> None:
    """Replace the target's rows, all at once."""
    models = _models()
    connection = connections[target]
    # Foreign keys are checked at the transaction's end, so the order is free.
    with transaction.atomic(target), connection.cursor() as cursor:
        for done, model in enumerate(models, 1):
            # Even a site without accounts has rows, such as its visitors' sessions.
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
            _insert(model, _lasting_rows(model, source), target)
            on_progress("copying the database", done, len(models))
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
