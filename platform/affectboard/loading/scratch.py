"""Room on the local disk, for folders that are unpacked and packed."""

import shutil
import uuid
from pathlib import Path

from ..runtime import storage
from ..runtime.scratch import scratch_folder as scratch_folder


def local_copy(stored: str, scratch: Path) -> Path:
    """A zip is read out of order, which not every storage allows."""
    path = scratch / uuid.uuid4().hex
    with storage.stream(stored) as file, path.open("wb") as local:
        shutil.copyfileobj(file, local)
    return path
