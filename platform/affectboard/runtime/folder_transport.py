"""kombu's filesystem transport, with messages that appear whole and are noticed at once.

As it comes, a worker can pick up a file that is still being written, and dies of it. It also
sleeps between two looks. Here a sender ends that sleep through a named pipe, the queue's bell.
"""

import os
import select
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


def _bell_of(queue: str, control_folder: str | Path) -> Path:
    return Path(control_folder) / f"{queue}.bell"


class Channel(filesystem.Channel):  # type: ignore[misc]
    def _put(self, queue: str, payload: Any, **options: Any) -> None:
        partial = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4().hex}.partial"
        partial.write_text(dumps(payload))
        partial.rename(partial.with_suffix(f".{queue}.msg"))
        with suppress(OSError):  # nobody listens, or it rings already
            bell = os.open(_bell_of(queue, self.control_folder), os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(bell, b".")
            finally:
                os.close(bell)


@cache
def _listen_to(bell: Path) -> list[int]:
    """Empty on a file system without named pipes, where looking again must do."""
    try:
        with suppress(FileExistsError):
            os.mkfifo(bell, 0o600)
        # Open for writing too, or it would seem to ring for ever after its first sender.
        return [os.open(bell, os.O_RDWR | os.O_NONBLOCK)] if bell.is_fifo() else []
    except OSError:
        return []


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        started = time.monotonic()
        folder = self.client.transport_options["control_folder"]
        bells = [one for queue in self._callbacks for one in _listen_to(_bell_of(queue, folder))]
        while True:
            try:
                super().drain_events(connection, timeout=0)
                return
            except TimeoutError:
                if timeout is not None and time.monotonic() - started >= timeout:
                    raise
            for bell in select.select(bells, [], [], self.polling_interval)[0]:
                with suppress(BlockingIOError):  # another worker heard it first
                    os.read(bell, 1 << 16)
