"""Sites to measure, and an HTTP client light enough to leave the cores to them."""

import contextlib
import re
import selectors
import socket
import tempfile
import time
from pathlib import Path

from tests.support.running import Site
from tests.support.services import Postgres, Redis, have_services


@contextlib.contextmanager
def site_on(services):
    """A site that is not started yet: on PostgreSQL and Redis, or on the embedded defaults."""
    with contextlib.ExitStack() as stack:
        environment = {}
        if services:
            environment["DATABASE_URL"] = stack.enter_context(Postgres()).url
            environment["CELERY_BROKER_URL"] = stack.enter_context(Redis()).url
        yield stack.enter_context(
            Site(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home", **environment)
        )


def set_ups():
    if not have_services():
        print("  PostgreSQL or Redis is not installed, so only the embedded set-up is measured.")
    return (
        {"PostgreSQL and Redis": True, "embedded": False}
        if have_services()
        else {"embedded": False}
    )


def requests_per_second(port, path, headers=("",), seconds=0.3, connections=8):
    """Connections take `headers` in turn. Every reply must be a 200."""
    selector, answered, started = selectors.DefaultSelector(), 0, time.perf_counter()
    with contextlib.ExitStack() as stack:
        for number in range(connections):
            link = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            header = headers[number % len(headers)]
            request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{header}\r\n".encode()
            link.sendall(request)
            selector.register(link, selectors.EVENT_READ, {"request": request, "left": None})
        while time.perf_counter() - started < seconds:
            for key, _ in selector.select(1):
                data, state = key.fileobj.recv(1 << 20), key.data
                if state["left"] is None:
                    assert data.startswith(b"HTTP/1.1 200"), data[:200]
                    state["left"] = (
                        data.index(b"\r\n\r\n")
                        + 4
                        + int(re.search(rb"Content-Length: (\d+)", data)[1])
                    )
                state["left"] -= len(data)
                if not state["left"]:
                    answered, state["left"] = answered + 1, None
                    key.fileobj.sendall(state["request"])
    return answered / (time.perf_counter() - started)
