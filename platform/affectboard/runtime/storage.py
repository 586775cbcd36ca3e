"""Stored files. Saving overwrites, and a reader sees the old file or the new, never half."""

import hashlib
import io
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypedDict, cast

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, Storage, default_storage

from . import disk, joined
from .errors import Unavailable
from .sizes import PIECE

logger = logging.getLogger(__name__)
# What can be made or sent again, and is not backed up.
CACHE, WAITING = PASSING = ("cache/", "waiting/")


def sync_folder(path: Path) -> None:
    """A file's name must survive a power cut too."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


class RangedFile(io.RawIOBase):
    """A file that can seek, given a function that reads from a start for a length."""

    def __init__(self, read_range: Callable[[int, int], bytes], size: int) -> None:
        self._read_range, self._size = read_range, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        self._position = max(origin + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position)
        piece = self._read_range(self._position, length) if length > 0 else b""
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


class FolderStorage(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[bytes]") -> str:
        content.seek(0)
        return self.write(name, content)

    def write(self, name: str, content: "IO[bytes] | File[bytes]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(prefix=".partial-", dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                shutil.copyfileobj(content, file, PIECE)
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
        sync_folder(path.parent)
        return name

    def delete_folder(self, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path(name))

    def open_seekable(self, name: str) -> IO[bytes]:
        return self.stream(name)

    def stream(self, name: str, start: int = 0, length: int | None = None) -> IO[bytes]:
        file = Path(self.path(name)).open("rb")  # noqa: SIM115
        if start:
            file.seek(start)
        return file


def put(name: str, content: bytes | IO[bytes] | Path) -> str:
    if isinstance(content, Path):
        with content.open("rb") as file:
            return put(name, file)
    try:
        return default_storage.save(
            name, ContentFile(content) if isinstance(content, bytes) else File(content)
        )
    except Exception as error:
        logger.error("Storage refused %s: %r", name, error)
        if disk.is_full(error):
            raise disk.DiskFull from error
        raise Unavailable(
            "The site cannot store files just now. Nothing was changed or spent; try again."
        ) from error


def stream(name: str, start: int = 0, length: int | None = None) -> IO[bytes]:
    """Raises FileNotFoundError if the file is gone, and another OSError in an outage.

    `length` is the most that will be read, so that a bucket need not send the rest.
    """
    if joined.is_joined(name):
        return joined.open_joined(default_storage, name, start)
    return cast(Any, default_storage).stream(name, start, length)


def open_seekable(name: str) -> IO[bytes]:
    """To read here and there in a large file, without a copy of it."""
    if joined.is_joined(name):
        return joined.open_joined(default_storage, name)
    return cast(Any, default_storage).open_seekable(name)


@contextmanager
def on_disk(name: str, spare: Path) -> Iterator[Path]:
    """The stored file itself, only to be read; or else a passing copy of it at `spare`."""
    if isinstance(default_storage, FolderStorage):
        yield Path(default_storage.path(name))
        return
    try:
        with stream(name) as remote, spare.open("wb") as local:
            shutil.copyfileobj(remote, local, PIECE)
        yield spare
    finally:
        spare.unlink(missing_ok=True)


def signed_link(name: str, disposition: str, seconds: int) -> str | None:
    """An address at which anyone can fetch the file for a while, if the storage offers such."""
    sign = getattr(default_storage, "signed_link", None)
    if sign and settings.STORAGE_PUBLIC_URL and not joined.is_joined(name):
        return sign(name, disposition, seconds)
    return None


def read(name: str) -> bytes:
    with stream(name) as file:
        return file.read()


def require_reachable() -> None:
    """Raises an OSError, without writing. To `exists`, a missing bucket is a missing file."""
    if isinstance(default_storage, FolderStorage):
        if not os.access(default_storage.location, os.W_OK):
            raise OSError(f"{default_storage.location} is missing, or may not be written.")
    else:
        with suppress(FileNotFoundError):
            stream(f"{CACHE}no-such-file").close()


def require_room(size: int) -> None:
    """A bucket always has it."""
    if isinstance(default_storage, FolderStorage):
        disk.require_room(Path(default_storage.location), size)


def exists(name: str) -> bool:
    return default_storage.exists(name)


def discard(name: str) -> bool:
    """Returns whether it is gone. A failure is only logged."""
    try:
        default_storage.delete(name)
        if joined.is_joined(name):
            cast(Any, default_storage).delete_folder(name.removesuffix(joined.SUFFIX))
    except Exception as error:
        logger.warning("Could not delete %s: %r", name, error)
        return False
    return True


def lasting_names(store: Storage, folder: str = "") -> Iterator[str]:
    folders, files = store.listdir(folder)
    yield from (f"{folder}{name}" for name in files if not name.startswith("."))
    for inner in folders:
        if f"{folder}{inner}/" not in PASSING:
            with suppress(FileNotFoundError):  # an upload's folder may have gone meanwhile
                yield from lasting_names(store, f"{folder}{inner}/")


class StoredFile(TypedDict):
    stored: str
    size: int
    sha256: str


def describe(folder: str, path: Path) -> StoredFile:
    """Where a file belongs if it is named after its content, which stores equal files once."""
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return {"stored": f"{folder}/{sha256}", "size": path.stat().st_size, "sha256": sha256}


def put_by_content(folder: str, path: Path) -> StoredFile:
    described = describe(folder, path)
    if not exists(described["stored"]):
        put(described["stored"], path)
    return described
