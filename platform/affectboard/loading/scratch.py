"""Room on the local disk, for folders that are unpacked and packed."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from ..runtime import storage


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=settings.HOME / "scratch") as name:
        yield Path(name)


def local_copy(stored: str, scratch: Path) -> Path:
    """A zip is read out of order, which not every storage allows."""
    path = scratch / uuid.uuid4().hex
    with storage.stream(stored) as file, path.open("wb") as local:
        shutil.copyfileobj(file, local)
    return path
