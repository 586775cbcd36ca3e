"""Verify a backup, and fill an empty site from it. Neither changes the backup."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, DatabaseError

from .. import home
from ..runtime import disk, storage
from ..runtime.errors import Conflict, Invalid
from ..runtime.scratch import scratch_folder
from .database_copies import (
    COPY,
    OnProgress,
    copy_rows,
    migrate_copy,
    named_files,
    opened,
    require_sound_copy,
)
from .file_copies import altered_files
from .folders import site_is_empty, write_key
from .named_files import faults, listed, with_parts


@contextmanager
def _examined(folder: Path, on_progress: OnProgress) -> Iterator[dict[str, str]]:
    """Opens a copy of the database. Yields what is wrong, by the name of each file."""
    if not (folder / home.DATABASE).is_file():
        raise Invalid(f"{folder} is not a backup: it has no {home.DATABASE}.")
    with scratch_folder() as scratch:
        for part in folder.glob(f"{home.DATABASE}*"):
            disk.require_room(scratch, part.stat().st_size)
            shutil.copyfile(part, scratch / part.name)
        with opened(scratch / home.DATABASE):
            try:
                require_sound_copy()
                migrate_copy()
            except DatabaseError as error:
                if disk.is_full(error):
                    raise
                raise Conflict(f"The database in {folder} is damaged: {error}") from None
            kept = storage.FolderStorage(folder / home.FILES)
            found = faults(kept, with_parts(named_files(COPY), kept))
            yield altered_files(folder, on_progress=on_progress) | found


def verify(folder: Path, on_progress: OnProgress) -> None:
    with _examined(folder, on_progress) as damaged:
        if damaged:
            raise Conflict(listed(f"The files in {folder / home.FILES} are not whole.", damaged))


def restore(folder: Path, on_progress: OnProgress, incomplete: bool = False) -> dict[str, str]:
    """The folder may also be a stopped site's home. Returns the files that were left out."""
    if not site_is_empty():
        raise Conflict(
            "This site already has accounts or challenges. Restore into a new database or home."
        )
    kept = storage.FolderStorage(folder / home.FILES)
    with _examined(folder, on_progress) as damaged:
        if damaged and not incomplete:
            headline = (
                f"The files in {kept.location} are not whole, so nothing was restored. "
                "Take these from another backup, or add --incomplete to do without them."
            )
            raise Conflict(listed(headline, damaged))
        names = sorted({*storage.lasting_names(kept)} - damaged.keys()) if kept.exists("") else []
        for done, name in enumerate(names, 1):
            storage.put(name, Path(kept.path(name)))
            on_progress("copying files", done, len(names))
        if home.key_file(folder).exists():
            write_key(settings.HOME, home.key_file(folder).read_text())
        # Last, so that the site is still empty after any failure, and can be restored again.
        copy_rows(COPY, DEFAULT_DB_ALIAS, on_progress)
    return damaged
