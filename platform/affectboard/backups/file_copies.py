"""Copy the site's stored files into a backup, and know each copy by its checksum."""

import hashlib
import io
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from django.core.files.storage import default_storage

from .. import home
from ..runtime import disk, joined, storage
from ..runtime.errors import Conflict
from .database_copies import OnProgress
from .named_files import Sizes, faults, listed, why_unreadable, with_parts

CHECKSUMS = "checksums"  # as `sha256sum --check` reads them
_ALTERED = "has changed since it was copied"


@dataclass(frozen=True)
class Copied:
    names: set[str]  # of the files that belong in the backup
    new: int
    lost: dict[str, str]  # what is wrong, by the name of each file that the site lacks
    missing: dict[str, str]  # those of which the backup has no whole copy either

    def warning(self, folder: Path) -> str:
        saved = {name: fault for name, fault in self.lost.items() if name not in self.missing}
        parts = [
            (
                saved,
                f"The backup still has these whole. Copy them back from {folder / home.FILES}:",
            ),
            (self.missing, "The backup lacks these too. An older backup may have them:"),
        ]
        headline = "The site has lost stored files. Everything else was backed up."
        return "\n".join([headline, *(listed(text, found) for found, text in parts if found)])


@dataclass(frozen=True)
class Room:
    folder: Path
    keep_free: int

    def require(self, size: int) -> None:
        if (free := disk.free(self.folder)) - size < self.keep_free:
            raise Conflict(
                f"The disk of {self.folder} is too full for the backup. It has "
                f"{disk.in_words(free)} free, and needs at least "
                f"{disk.in_words(size + self.keep_free)}, counting what must stay free."
            )


def copy_files(
    folder: Path, earlier: Path, named: Sizes, room: Room, on_progress: OnProgress
) -> Copied:
    """Only what `earlier` lacks is copied. That is the folder itself, or another backup."""
    kept = storage.FolderStorage(folder / home.FILES)
    named = with_parts(named, default_storage, storage.FolderStorage(earlier / home.FILES))
    lost = faults(default_storage, named)
    # An upload in parts may take gigabytes, and is worth them only once a row names it.
    stored = storage.lasting_names(default_storage)
    names = {*named, *(name for name in stored if not joined.belongs_to_joined(name))}
    sums = {name: one for name, one in _read_checksums(earlier).items() if name in names}
    if earlier != folder:
        _share(names, earlier, folder)
        # The site has no other copy of these, so they are kept even where there are no links.
        for name in lost:
            with suppress(FileNotFoundError), (earlier / home.FILES / name).open("rb") as file:
                if not kept.exists(name):
                    kept.write(name, file)
    altered = altered_files(folder, sums, on_progress)
    lacking = {name for name in names if not kept.exists(name)} | {*altered, *faults(kept, named)}
    room.require(sum(named.get(name) or 0 for name in lacking - lost.keys()))
    new = 0
    for done, name in enumerate(sorted(lacking - lost.keys()), 1):
        try:
            room.require(default_storage.size(name))
            with cast(Any, default_storage).stream(name) as file:
                kept.write(name, file)
        except FileNotFoundError:
            if name in named:  # any other may be an upload that was refused
                lost[name] = "is missing"
        except OSError:
            if not (fault := why_unreadable(default_storage, name)):
                raise
            lost[name] = fault
        else:
            new += 1
            sums.pop(name, None)
            altered.pop(name, None)
        on_progress("copying files", done, len(lacking))

    missing = faults(kept, named) | {name: altered[name] for name in altered if name in lost}
    if unexplained := {name: missing[name] for name in missing.keys() - lost.keys()}:
        raise Conflict(listed("Some files were not copied whole.", unexplained))
    whole = (name for name in names if name not in missing and kept.exists(name))
    sums = {name: sums[name] for name in sums if kept.exists(name)} | {
        name: _checksum(folder, name) for name in whole if name not in sums
    }
    text = "".join(f"{sums[name]}  {home.FILES}/{name}\n" for name in sorted(sums))
    storage.FolderStorage(folder).write(CHECKSUMS, io.BytesIO(text.encode()))
    return Copied(names, new, lost, missing)


def delete_others(folder: Path, names: set[str]) -> None:
    """What the site has deleted must not fill the backup, or come back with a restore."""
    kept = storage.FolderStorage(folder / home.FILES)
    for name in {*storage.lasting_names(kept)} - names if kept.exists("") else ():
        kept.delete(name)


def _share(names: Iterable[str], earlier: Path, folder: Path) -> None:
    """A stored file never changes, so backups can hold one copy between them."""
    for name in names:
        source, target = earlier / home.FILES / name, folder / home.FILES / name
        if source.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # where there are no hard links, it is copied from the site
                os.link(source, target)


def altered_files(
    folder: Path, sums: dict[str, str] | None = None, on_progress: OnProgress = lambda *_: None
) -> dict[str, str]:
    sums = _read_checksums(folder) if sums is None else sums
    altered = {}
    for done, (name, recorded) in enumerate(sums.items(), 1):
        with suppress(FileNotFoundError):
            if _checksum(folder, name) != recorded:
                altered[name] = _ALTERED
        on_progress("verifying files", done, len(sums))
    return altered


def _checksum(folder: Path, name: str) -> str:
    with (folder / home.FILES / name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_checksums(folder: Path) -> dict[str, str]:
    """A backup of the first release has none."""
    path = folder / CHECKSUMS
    lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
    entries = (line.partition(f"  {home.FILES}/") for line in lines)
    return {name: checksum for checksum, _, name in entries if name}
