"""kombu's filesystem transport, with messages that appear whole.

As it comes, a worker can pick up a file that is still being written, and dies of it.
"""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):  # type: ignore[misc]
    def _put(self, queue: str, payload: Any, **options: Any) -> None:
        partial = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4().hex}.partial"
        partial.write_text(dumps(payload))
        partial.rename(partial.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
