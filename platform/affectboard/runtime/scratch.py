"""Passing folders on the local disk, which do not outlast a process that was killed."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

_HELD, _LOCK = "held-", "lock"
_TIME_TO_LOCK = 10
_DAY = 24 * 3600


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder. Its lock lies beside it, and ends with the process."""
    clear_abandoned()
    with (
        tempfile.TemporaryDirectory(prefix=_HELD, dir=settings.HOME / "scratch") as held,
        Path(held, _LOCK).open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        Path(held, "work").mkdir(mode=0o700)
        yield Path(held, "work")


def clear_abandoned() -> None:
    for path in (settings.HOME / "scratch").iterdir():
        with suppress(OSError):  # it is in use, or another process is clearing it
            if not _is_abandoned(path):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_abandoned(path: Path) -> bool:
    if path.name.startswith(_HELD) and _age(path) > _TIME_TO_LOCK:
        with suppress(FileNotFoundError), (path / _LOCK).open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    # Django's uploads have such names and no lock, as had the folders of earlier releases.
    if path.name.startswith("tmp") and _age(path) > _DAY:
        return all(_age(inner) > _DAY for inner in path.rglob("*"))
    return False


def clear_half_written() -> None:
    """Stored files and messages whose writer was killed. This looks at every stored file's name."""
    for top in ("files", "queue"):
        for folder, _, names in os.walk(settings.HOME / top):
            for name in names:
                if name.startswith(".partial-") or (top == "queue" and name.endswith(".partial")):
                    with suppress(OSError):
                        if _age(Path(folder, name)) > 3600:
                            Path(folder, name).unlink()


def _age(path: Path) -> float:
    return time.time() - path.lstat().st_mtime
