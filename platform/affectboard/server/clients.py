"""A client's connection, on which every wait has an end and can be cut short to make room."""

import contextlib
import errno
import os
import select
import socket
import threading
import time
from collections.abc import Callable, Container
from typing import Any

from ..runtime.sizes import PIECE

HEADERS_SECONDS = 10  # for the request line and the headers together
SENDER_SECONDS = 60  # without a byte of the body
READER_SECONDS = 300  # longer, since buffers on the way hide a slow reader's progress

_waiting: dict["Client", None] = {}  # in the order in which their waits began
_lock = threading.Lock()


class Client(socket.socket):
    """Blocks as gunicorn expects. To gunicorn, a client that stalls looks like one that left."""

    def __init__(self, accepted: socket.socket) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        super().setblocking(False)
        self.headers_due: float | None = None
        self._timeout: float | None = None
        self._dropped = False
        with contextlib.suppress(OSError):  # the kernel would hold megabytes for a paused reader
            # conda's Python for Linux does not know the option's name.
            option = getattr(socket, "TCP_NOTSENT_LOWAT", 25)
            self.setsockopt(socket.IPPROTO_TCP, option, 4 * PIECE)

    def setblocking(self, flag: bool) -> None:
        """The real socket never blocks, so that all waiting happens in `_wait`."""

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def gettimeout(self) -> float | None:
        return self._timeout

    def recv(self, size: int, flags: int = 0) -> bytes:
        return self._when_ready(select.POLLIN, super().recv, min(size, PIECE), flags)

    def send(self, data: Any, flags: int = 0) -> int:
        return self._when_ready(select.POLLOUT, super().send, data, flags)

    def sendall(self, data: Any, flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.send(rest, flags) :]

    def sendfile(self, file: Any, offset: int = 0, count: int | None = None) -> int:
        position = offset
        end = offset + count if count else os.fstat(file.fileno()).st_size
        while position < end:
            arguments = (self.fileno(), file.fileno(), position, end - position)
            sent = self._when_ready(select.POLLOUT, os.sendfile, *arguments)
            if not sent:
                break
            position += sent
        return position - offset

    def drop(self) -> None:
        self._dropped = True
        with contextlib.suppress(OSError):
            self.shutdown(socket.SHUT_RDWR)  # wakes the thread that waits

    def _when_ready(self, event: int, move: Callable[..., Any], *arguments: Any) -> Any:
        while not self._dropped:
            try:
                return move(*arguments)
            except BlockingIOError:
                if not self._wait(event):
                    break
        raise ConnectionResetError(errno.ECONNRESET, "The client stalled.")

    def _patience(self, event: int) -> float:
        if event == select.POLLOUT:
            return READER_SECONDS
        if self._timeout is not None:
            return self._timeout
        if self.headers_due is not None:
            return max(self.headers_due - time.monotonic(), 0)
        return SENDER_SECONDS

    def _wait(self, event: int) -> bool:
        poller = select.poll()
        poller.register(self, event)
        with _lock:
            _waiting[self] = None
        try:
            return bool(poller.poll(self._patience(event) * 1000))
        finally:
            with _lock:
                _waiting.pop(self, None)


def drop_longest_waiting(among: Container[Client] = _waiting) -> Client | None:
    with _lock:
        client = next((one for one in _waiting if one in among), None)
        if client is not None:
            del _waiting[client]
            client.drop()
    return client
