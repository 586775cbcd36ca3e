"""Run Django for only so many requests at once, and never while waiting for a client.

A turn is one of the process's database connections. A request takes one once its headers are
there, lends it out while its body arrives, and returns it before the reply is sent.
So a streamed reply must not use the database.
"""

import contextlib
import json
import queue
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.core.signals import request_finished, request_started
from django.db import DEFAULT_DB_ALIAS, close_old_connections, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from .bodies import Body, Unfinished, has_body

# Under this key, a request's environment has a context in which the view is without its turn.
LEND_TURN = "affectboard.lend_turn"
_UNFINISHED = "The upload stopped before its end, so nothing was done. Send it again."


def _refuse_unfinished(path: str, start_response: Callable[..., Any]) -> list[bytes]:
    kind, text = "text/plain", _UNFINISHED
    if path.startswith("/api/"):
        kind = "application/json"
        text = json.dumps({"code": "unfinished", "detail": text})
    start_response("408 Request Timeout", [("Content-Type", kind)])
    return [text.encode()]


class InTurns:
    """A WSGI application around another."""

    def __init__(self, application: Callable[..., Iterable[bytes]], turns: int) -> None:
        self._application = application
        # Last in, first out, so that a quiet site opens few connections.
        self._free: queue.LifoQueue[BaseDatabaseWrapper] = queue.LifoQueue()
        for _ in range(turns):
            database = connections.create_connection(DEFAULT_DB_ALIAS)
            database.inc_thread_sharing()
            self._free.put(database)
        for signal in (request_started, request_finished):
            signal.disconnect(close_old_connections)  # `_give_back` does this

    def __call__(
        self, environ: dict[str, Any], start_response: Callable[..., Any]
    ) -> Iterable[bytes]:
        environ[LEND_TURN] = self._lent_out
        body = None
        if has_body(environ):
            body = environ["wsgi.input"] = Body(environ, self._lent_out)
        self._take()
        try:
            return self._application(environ, start_response)
        except Unfinished:
            return _refuse_unfinished(environ["PATH_INFO"], start_response)
        finally:
            self._give_back()
            if body is not None:
                body.close()

    def _take(self) -> None:
        connections[DEFAULT_DB_ALIAS] = self._free.get()

    def _give_back(self) -> None:
        database = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        try:
            database.close_if_unusable_or_obsolete()
        finally:
            self._free.put(database)

    @contextlib.contextmanager
    def _lent_out(self) -> Iterator[None]:
        if connections[DEFAULT_DB_ALIAS].in_atomic_block:
            raise RuntimeError("Read the request's body before a transaction begins.")
        try:
            self._give_back()
            yield
        finally:
            self._take()
