"""Notice a full disk, however it shows itself, and keep a little room for the database."""

import errno
import logging
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import OperationalError

from .. import home
from .errors import Denied, Unavailable

logger = logging.getLogger(__name__)
RESERVE = 50_000_000  # what uploads leave free, so that signing in and scoring go on
_POSTGRESQL_DISK_FULL = "53100"


class DiskFull(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "The site's disk is full, so it could not save this. Tell the organizers, "
            "and send it again when they have made room. That costs no extra attempt."
        )


def own_folders() -> list[Path]:
    """One for each disk that the site writes to. Any part of a home may be a mount of its own."""
    folders = [settings.HOME, settings.HOME / home.FILES, settings.HOME / "scratch"]
    database = settings.DATABASES["default"]
    if "sqlite" in str(database["ENGINE"]):
        folders.append(Path(str(database["NAME"])).parent)
    by_disk: dict[int, Path] = {}
    for folder in folders:
        with suppress(OSError):
            by_disk.setdefault(folder.stat().st_dev, folder)
    return list(by_disk.values())


def free(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def least_free() -> int:
    return min(map(free, own_folders()), default=0)


def require_room(folder: Path, size: int) -> None:
    if free(folder) - size < RESERVE:
        logger.error("The disk of %s has no room for %s.", folder, in_words(size))
        raise DiskFull


def is_full(error: BaseException | None) -> bool:
    """Whether this error, or one that led to it, says that a disk is full."""
    while error is not None:
        if isinstance(error, DiskFull) or _says_full(error):
            return True
        error = error.__cause__ or error.__context__
    return False


def _says_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # SQLite calls it an I/O error if there is no room for the files beside a database.
        unclear = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        return code == sqlite3.SQLITE_FULL or (unclear and least_free() < 1_000_000)
    return getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL


def in_words(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def explain(error: Exception) -> str:
    """For whoever runs the site, and so with the places."""
    if isinstance(error, DiskFull) or (is_full(error) and not isinstance(error, Denied)):
        room = ", ".join(f"{one} has {in_words(free(one))} free" for one in own_folders())
        cause = "" if isinstance(error, DiskFull) else f" ({error})"
        return f"A disk is full{cause}. {room}. Make room, and try again."
    if isinstance(error, OperationalError):
        return f"The database does not answer: {error}"
    return str(error)
