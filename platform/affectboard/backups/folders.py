"""Back up a site. A backup is itself a home: a SQLite database, files and the secret key."""

import fcntl
import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import DEFAULT_DB_ALIAS, DatabaseError
from django.db.models import QuerySet

from .. import home
from ..runtime import disk, storage
from ..runtime.errors import Conflict
from .database_copies import (
    COPY,
    OnProgress,
    copy_rows,
    database_size,
    migrate_copy,
    named_files,
    opened,
    require_sound_copy,
    snapshot,
)
from .file_copies import Copied, Room, copy_files, delete_others
from .models import DeletedChallenge
from .named_files import Sizes

MARK = "backup-of-affectboard"
_TRIES = 3


def back_up(
    folder: Path,
    on_progress: OnProgress,
    earlier: Path | None = None,
    keep_free: int = disk.RESERVE,
) -> Copied:
    """Write or refresh a backup, and verify it. It shares its files with an `earlier` one.

    A file is stored before any row names it and never changes, so copying files after the snapshot
    misses none.
    """
    if site_is_empty():
        raise Conflict(
            f"The site in {settings.HOME} has no accounts or challenges, so nothing was backed up. "
            "Set AFFECTBOARD_HOME and DATABASE_URL as they are set for your site."
        )
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise Conflict(f"{folder} is neither empty nor an earlier backup.")
    if folder.resolve() == settings.HOME:
        raise Conflict("A site cannot be backed up onto itself.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _alone_in(folder):
        Room(folder, 0).require(1_000_000)  # else even the earlier database cannot be read
        _require_own(folder)
        with _staging(folder) as staged, _naming_a_full_disk(folder):
            room = Room(folder, keep_free)
            for _ in range(_TRIES):
                room.require(2 * database_size())  # SQLite writes its log first
                named = _copy_database(staged / home.DATABASE, on_progress)
                copied = copy_files(folder, earlier or folder, named, room, on_progress)
                # A file that has been deleted with its row since the snapshot is not lost.
                if not copied.lost or named.keys() <= named_files(DEFAULT_DB_ALIAS).keys():
                    break
            write_key(staged, settings.SECRET_KEY)
            # This one step turns the earlier backup into the new one; see `home.key_file`.
            (staged / home.DATABASE).replace(folder / home.DATABASE)
        if not copied.lost:  # else the site's storage cannot be trusted to say what is needed
            delete_others(folder, copied.names)
    return copied


def _copy_database(path: Path, on_progress: OnProgress) -> Sizes:
    """Returns the files that the copy names."""
    with opened(path):
        migrate_copy()
        with snapshot():
            copy_rows(DEFAULT_DB_ALIAS, COPY, on_progress)
        named = named_files(COPY)
    with opened(path):  # afresh, to read what has reached the file
        require_sound_copy()
    return named


@contextmanager
def _naming_a_full_disk(folder: Path) -> Iterator[None]:
    """Nothing but the backup is written, so it is that disk and not the site's."""
    try:
        yield
    except (OSError, DatabaseError) as error:
        if not disk.is_full(error):
            raise
        raise Conflict(f"The disk of {folder} is too full for the backup.") from None


def site_is_empty() -> bool:
    return not (get_user_model().objects.exists() or _rows("challenges.Challenge").exists())


def _rows(label: str) -> QuerySet[Any]:
    return apps.get_model(label)._base_manager.all()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    with (folder / MARK).open("a") as mark:
        try:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(f"Another backup is being written to {folder}.") from None
        yield


def is_being_written(folder: Path) -> bool:
    try:
        with _alone_in(folder):
            return False
    except Conflict:
        return True


def _require_own(folder: Path) -> None:
    """A site is known by its history, which outlasts a restore and a new key."""
    if not (folder / home.DATABASE).exists():
        return
    accounts = _rows("accounts.User").values_list("pk", "joined_at")
    deleted = list(DeletedChallenge.objects.values_list("created_at", flat=True))
    entries = _rows("submissions.Submission").exclude(team=None)
    history = [
        _rows("challenges.LogEntry")
        .exclude(challenge__created_at__in=deleted)
        .values_list("pk", "at"),
        entries.exclude(phase__challenge__created_at__in=deleted).values_list("pk", "received_at"),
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


def write_key(folder: Path, key: str) -> None:
    storage.FolderStorage(folder).write(home.SECRET_KEY, io.BytesIO(key.encode()))
