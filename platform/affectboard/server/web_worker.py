"""Gunicorn's threaded worker, changed so that no client can make another wait.

Each request has a thread of its own, which costs little while it waits for its client.
What is scarce is shared out in `turns`. No other module knows gunicorn's worker from inside.
"""

import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from gunicorn.sock import create_sockets
from gunicorn.workers.gthread import ThreadWorker

from . import clients

_MOST_CONNECTIONS = 1000
_LASTING_THREADS = 64


def make_room_for_connections(turns: int) -> int:
    """Raise the limit on open files as far as needed and allowed. Returns how many then fit."""
    reserved = 64 + 4 * turns  # the process itself, and each turn's database and files
    each = 2  # a socket, and the file that is sent or received
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = max(soft, min(hard, reserved + each * _MOST_CONNECTIONS))
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return max(min((files - reserved) // each, _MOST_CONNECTIONS), turns + 1)


class _Threads(ThreadPoolExecutor):
    """Never queues. Threads beyond the lasting ones end with their request, to free memory."""

    def __init__(self) -> None:
        super().__init__(_LASTING_THREADS)
        self._running: set[Future[Any]] = set()

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if len(self._running) < _LASTING_THREADS:
            future = super().submit(work, *args, **kwargs)
            self._running.add(future)
            future.add_done_callback(self._running.discard)
            return future
        extra = ThreadPoolExecutor(1)
        future = extra.submit(work, *args, **kwargs)
        extra.shutdown(wait=False)
        return future


class WebWorker(ThreadWorker):  # type: ignore[misc]
    _notified_at = 0.0

    def get_thread_pool(self) -> ThreadPoolExecutor:
        return _Threads()

    def notify(self) -> None:
        """Runs before each round of the main loop, which accepts nobody while it is full."""
        if time.monotonic() - self._notified_at > 1:  # each sign of life is a write to a file
            self._notified_at = time.monotonic()
            super().notify()
        if self.nr_conns >= self.worker_connections:
            clients.drop_longest_waiting()

    def handle(self, conn: Any) -> Any:
        if not isinstance(conn.sock, clients.Client):
            conn.sock = clients.Client(conn.sock)
            conn.data_ready = True  # the client does the waiting for the first byte too
        conn.sock.headers_due = time.monotonic() + clients.HEADERS_SECONDS
        keep_alive = super().handle(conn)
        if not keep_alive:
            # This waits for the client to hang up, which gunicorn would do in its main loop.
            conn.close(graceful=True)
        return keep_alive

    def handle_request(self, req: Any, conn: Any) -> Any:
        conn.sock.headers_due = None
        return super().handle_request(req, conn)


def run_here(server: Any) -> None:
    """Be the only worker, without gunicorn's master, which would fork."""
    config = server.cfg
    log = config.logger_class(config)
    sockets = create_sockets(config, log)
    worker = WebWorker(0, os.getppid(), sockets, server, config.timeout / 2, config, log)
    worker.pid = os.getpid()
    worker.init_process()
