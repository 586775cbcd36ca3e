"""A request's body, received whole when Django first reads it: after its size and token passed."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any

from django.conf import settings
from django.utils import timezone
from gunicorn.http.errors import ParseException

from ..runtime import disk
from ..runtime.sizes import CHALLENGE_ZIP_MB, DOCUMENT_MB, PIECE
from .clients import Client, drop_longest_waiting

_IN_MEMORY = 64_000
_ANY_LENGTH = 1 << 62


class Unfinished(BaseException):
    """The body stopped short. This passes Django's handlers, so that nothing acts on half of it."""


class _DiskSpace:
    """Disk space for bodies. When it runs out, whoever has stalled longest gives theirs up."""

    def __init__(self, megabytes: int) -> None:
        self._most = megabytes * 1_000_000
        self._sizes: dict[Client, int] = {}
        self._lock = threading.Lock()

    def take(self, client: Client, size: int) -> None:
        with self._lock:
            self._sizes[client] = size
            while sum(self._sizes.values()) > self._most:
                stalled = drop_longest_waiting(among=self._sizes)
                if stalled is None:
                    del self._sizes[client]
                    raise Unfinished
                del self._sizes[stalled]

    def free(self, client: Client) -> None:
        with self._lock:
            self._sizes.pop(client, None)


# Anyone may send a small body. A large one takes an account, and has room of its own.
_for_small = _DiskSpace(32 * DOCUMENT_MB)
_for_large = _DiskSpace(8 * max(settings.MAX_UPLOAD_MB, CHALLENGE_ZIP_MB))


def has_body(environ: dict[str, Any]) -> bool:
    return bool(environ.get("CONTENT_LENGTH")) or _is_chunked(environ)


def _is_chunked(environ: dict[str, Any]) -> bool:
    return "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower()


class Body:
    """Stands in for `wsgi.input`, and waits for the client inside `meanwhile`."""

    def __init__(
        self, environ: dict[str, Any], meanwhile: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._environ, self._meanwhile = environ, meanwhile
        self._source = environ["wsgi.input"]
        self._client = environ["gunicorn.socket"]
        self._chunked = _is_chunked(environ)
        self._most = 0 if self._chunked else int(environ["CONTENT_LENGTH"])
        self._received = 0
        self._file: IO[bytes] | None = None
        self._no_room = False
        if self._chunked:
            # Django reads nothing without a length. The middleware that knows the limit measures.
            environ.update(
                {"CONTENT_LENGTH": str(_ANY_LENGTH), "affectboard.measure": self.measure}
            )

    def measure(self, most: int) -> int:
        """Receive a chunked body, and return its length. It stops once that is over `most`."""
        self._most = most + 1
        self._whole()
        self._environ["CONTENT_LENGTH"] = str(self._received)
        return self._received

    @property
    def _room(self) -> _DiskSpace:
        # A PUT is small, but takes an account, and at a deadline many teams send parts at once.
        small = self._most <= DOCUMENT_MB * 1_000_000 + 1
        return _for_small if small and self._environ["REQUEST_METHOD"] != "PUT" else _for_large

    def read(self, size: int = -1) -> bytes:
        file = self._whole()
        return file.read(min(size, self._received))

    def readline(self, size: int = -1) -> bytes:
        return self._whole().readline(size)

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # on a full disk, it fails to write what nobody will read
                self._file.close()
        self._room.free(self._client)
        self._environ["wsgi.input"] = self._source

    def _whole(self) -> IO[bytes]:
        if self._chunked and not self._most:
            raise Unfinished  # nobody has given it a limit
        if self._file is None:
            folder = str(settings.FILE_UPLOAD_TEMP_DIR)
            self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=folder)  # noqa: SIM115
            with self._meanwhile():
                self._receive(self._file)
                # For `web.forms.received_at`: the wait for a turn must cost no deadline.
                self._environ["affectboard.received_at"] = timezone.now()
        if self._no_room:
            raise disk.DiskFull  # Django would take an OSError for a client that has left
        return self._file

    def _receive(self, file: IO[bytes]) -> None:
        """Without room, the rest is read all the same, or the client would not hear why."""
        if self._most > _IN_MEMORY and not self._chunked:
            with self._noting_a_full_disk():
                disk.require_room(settings.FILE_UPLOAD_TEMP_DIR, self._most)
        while self._received < self._most and (piece := self._next_piece()):
            self._received += len(piece)
            if not self._no_room:
                self._room.take(self._client, self._received)
                with self._noting_a_full_disk():
                    if self._chunked and self._received > _IN_MEMORY:
                        disk.require_room(settings.FILE_UPLOAD_TEMP_DIR, len(piece))
                    file.write(piece)
        with self._noting_a_full_disk():
            file.seek(0)

    def _next_piece(self) -> bytes:
        """Only a chunked body may end here. If that is cut off, gunicorn raises."""
        try:
            piece: bytes = self._source.read(PIECE)
        except (OSError, ParseException) as error:
            raise Unfinished from error
        if not piece and not self._chunked:
            raise Unfinished
        return piece

    @contextmanager
    def _noting_a_full_disk(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not disk.is_full(error):
                raise
            self._no_room = True
