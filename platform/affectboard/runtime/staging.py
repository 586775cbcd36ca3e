"""Folders that each machine makes once, such as unpacked archives, and keeps while it has room."""

import fcntl
import hashlib
import math
import os
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from affectboard_scoring.sandbox import make_readable

from . import disk, storage

# What an entry's folder holds. The folder itself is locked by all who use it.
_READY, _PARTIAL, _SIZE = "ready", "partial", "size"
_KEEP_FREE = 2 << 30  # the site's own files may share the disk


def _root() -> Path:
    return Path(settings.HOME, "cache/staged")


def _guard() -> FileLock:
    """Held while entries come and go."""
    return FileLock(settings.HOME / "scratch/staging.lock")


@contextmanager
def _locked(entry: Path, how: int) -> Iterator[None]:
    descriptor = os.open(entry, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def staged(slug: str, key: str, fill: Callable[[Path], object]) -> Iterator[Path]:
    """A challenge's folder that `fill` has filled, here or earlier. A container can read it.

    `key` names the content. The folder stays for as long as this block lasts.
    """
    if not all(re.fullmatch(r"\w[\w.-]*", name) for name in (slug, key)):
        raise ValueError(f"{slug}/{key} is no name for a staged folder.")
    entry = _root() / slug / key
    with ExitStack() as using:
        with _guard():
            entry.mkdir(parents=True, exist_ok=True)
            using.enter_context(_locked(entry, fcntl.LOCK_SH))
        with FileLock(entry / "filling.lock"):
            if not (entry / _READY).exists():
                _fill(entry, fill)
                _make_room(_KEEP_FREE)
        os.utime(entry / _SIZE)
        yield entry / _READY


def staged_archive(
    slug: str, stored: str, unpack: Callable[[Path, Path], object] | None = None
) -> AbstractContextManager[Path]:
    """A stored zip, unpacked. One that we did not write needs an `unpack` that distrusts it."""

    def fill(folder: Path) -> None:
        with storage.on_disk(stored, folder.with_suffix(".zip")) as archive:
            (unpack or _extract)(archive, folder)

    return staged(slug, hashlib.sha256(stored.encode()).hexdigest(), fill)


def forget(slug: str) -> None:
    """Remove all that this machine has staged for a challenge."""
    with _guard():
        for entry in _root().glob(f"{slug}/*"):
            _remove(entry)


def _extract(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)


def _fill(entry: Path, fill: Callable[[Path], object]) -> None:
    partial = entry / _PARTIAL
    shutil.rmtree(partial, ignore_errors=True)  # a killed worker's
    partial.mkdir()
    try:
        fill(partial)
        make_readable(partial)
        (entry / _SIZE).write_text(str(sum(path.lstat().st_size for path in partial.rglob("*"))))
        partial.rename(entry / _READY)
    except Exception as error:
        if disk.is_full(error):
            _make_room(math.inf)  # for the next try
        raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _make_room(free: float) -> None:
    """Remove what was left half made, then the least recently used, until enough is free."""
    shutil.rmtree(settings.HOME / "cache/copies", ignore_errors=True)  # as release 0.1.0 kept them
    with _guard():
        entries = list(_root().glob("*/*"))
        ready = {entry for entry in entries if (entry / _READY).exists()}
        sizes = {entry: int((entry / _SIZE).read_text() or 0) for entry in ready}
        surplus = sum(sizes.values()) - settings.CACHE_GB * (1 << 30)
        surplus = max(surplus, free - disk.free(_root()))
        entries.sort(key=lambda entry: (entry / _SIZE).stat().st_mtime if entry in ready else 0)
        for entry in entries:
            if surplus > 0 or entry not in ready:
                with suppress(BlockingIOError), _locked(entry, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    _remove(entry)
                    surplus -= sizes.get(entry, 0)


def _remove(entry: Path) -> None:
    with suppress(FileNotFoundError):
        (entry / _READY).rename(entry / "gone")  # so that half of it never passes for the whole
    shutil.rmtree(entry, ignore_errors=True)
