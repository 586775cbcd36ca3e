"""Back up and restore. A backup is itself a home: a SQLite database, files and the secret key."""

import fcntl
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, DatabaseError
from django.db.models import QuerySet

from .. import home
from ..runtime import storage
from ..runtime.errors import Conflict, Invalid
from .database_copies import (
    COPY,
    OnProgress,
    copy_rows,
    migrate_copy,
    named_files,
    opened,
    snapshot,
)
from .named_files import Sizes, faults, require_whole

_MARK = "backup-of-affectboard"


def back_up(folder: Path, on_progress: OnProgress) -> int:
    """Write or refresh a backup, and return how many files were new.

    A file is stored before any row names it and never changes, so copying files after the snapshot
    misses none.
    """
    if _site_is_empty():
        raise Conflict(
            f"The site in {settings.HOME} has no accounts or challenges, so nothing was backed up. "
            "Set AFFECTBOARD_HOME and DATABASE_URL as they are set for your site."
        )
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARK).exists():
        raise Conflict(f"{folder} is neither empty nor an earlier backup.")
    if folder.resolve() == settings.HOME:
        raise Conflict("A site cannot be backed up onto itself.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _alone_in(folder):
        _require_own(folder)
        with _staging(folder) as staged:
            with opened(staged / home.DATABASE):
                migrate_copy()
                with snapshot():
                    copy_rows(DEFAULT_DB_ALIAS, COPY, on_progress)
                named = named_files(COPY)
            new = _copy_files(folder, named, on_progress)
            _write_key(staged, settings.SECRET_KEY)
            # This one step turns the earlier backup into the new one; see `home.key_file`.
            (staged / home.DATABASE).replace(folder / home.DATABASE)
    return new


def _site_is_empty() -> bool:
    return not (get_user_model().objects.exists() or _rows("challenges.Challenge").exists())


def _rows(label: str) -> QuerySet[Any]:
    return apps.get_model(label)._base_manager.all()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    with (folder / _MARK).open("a") as mark:
        try:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(f"Another backup is being written to {folder}.") from None
        yield


def _require_own(folder: Path) -> None:
    """A site is known by rows that are never deleted: they outlast a restore and a new key."""
    if not (folder / home.DATABASE).exists():
        return
    accounts = _rows("accounts.User").values_list("pk", "joined_at")
    history = [
        _rows("challenges.LogEntry").values_list("pk", "at"),
        _rows("submissions.Submission").exclude(team=None).values_list("pk", "received_at"),
    ]
    advice = "It was left as it is. Check AFFECTBOARD_HOME, or choose a new folder."
    try:
        with opened(folder / home.DATABASE):
            their_accounts = set(accounts.using(COPY))
            their_history = [set(rows.using(COPY)) for rows in history]
    except DatabaseError as error:
        raise Conflict(f"The backup in {folder} cannot be read: {error}. {advice}") from None
    if (folder / f"{home.DATABASE}-wal").exists():  # the last to close a database removes this
        raise Conflict(f"A site is running from {folder}. {advice}")
    # Only an account may be deleted, so one that both have is enough.
    strangers = their_accounts and their_accounts.isdisjoint(accounts)
    pairs = zip(their_history, history, strict=True)
    if strangers or any(theirs - set(ours) for theirs, ours in pairs):
        raise Conflict(
            f"{folder} holds the backup of another site, or work that this site lacks. {advice}"
        )


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    _clear_staged(folder)  # after a run that was killed
    (folder / home.STAGED).mkdir()
    try:
        yield folder / home.STAGED
    finally:
        _clear_staged(folder)


def _clear_staged(folder: Path) -> None:
    with suppress(FileNotFoundError):
        home.key_file(folder).replace(folder / home.SECRET_KEY)
    storage.sync_folder(folder)
    # The key goes first: without its database beside it, it would count.
    (folder / home.STAGED / home.SECRET_KEY).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / home.STAGED)


def _copy_files(folder: Path, named: Sizes, on_progress: OnProgress) -> int:
    kept = storage.FolderStorage(folder / home.FILES)
    outcome = "Any earlier backup stays as it was."
    require_whole(default_storage, named, f"The site's stored files are not whole. {outcome}")
    lacking = {name for name in storage.lasting_names(default_storage) if not kept.exists(name)}
    lacking |= set(faults(kept, named))
    for done, name in enumerate(sorted(lacking), 1):
        # An upload that was refused may be gone by now.
        with suppress(FileNotFoundError), storage.stream(name) as file:
            kept.write(name, file)
        on_progress("copying files", done, len(lacking))
    require_whole(kept, named, f"Some files were not copied whole. {outcome}")
    return len(lacking)


def _write_key(folder: Path, key: str) -> None:
    storage.FolderStorage(folder).write(home.SECRET_KEY, io.BytesIO(key.encode()))


def restore(folder: Path, on_progress: OnProgress) -> None:
    """Fill an empty site from a backup, or from a stopped site's home, which stays unchanged."""
    if not (folder / home.DATABASE).is_file():
        raise Invalid(f"{folder} is not a backup: it has no {home.DATABASE}.")
    if not _site_is_empty():
        raise Conflict(
            "This site already has accounts or challenges. Restore into a new database or home."
        )
    kept = storage.FolderStorage(folder / home.FILES)
    with tempfile.TemporaryDirectory(dir=settings.HOME / "scratch") as scratch:
        for part in folder.glob(f"{home.DATABASE}*"):
            shutil.copyfile(part, Path(scratch) / part.name)
        with opened(Path(scratch) / home.DATABASE):
            migrate_copy()
            headline = f"The files in {kept.location} are not whole, so nothing was restored."
            require_whole(kept, named_files(COPY), headline)
            names = list(storage.lasting_names(kept)) if kept.exists("") else []
            for done, name in enumerate(names, 1):
                storage.put(name, Path(kept.path(name)))
                on_progress("copying files", done, len(names))
            if home.key_file(folder).exists():
                _write_key(settings.HOME, home.key_file(folder).read_text())
            # Last, so that the site is still empty after any failure, and can be restored again.
            copy_rows(COPY, DEFAULT_DB_ALIAS, on_progress)
