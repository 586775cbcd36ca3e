"""Store an upload while it is being checked, since both take about as long."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files.uploadedfile import TemporaryUploadedFile

from ..runtime import storage

_MOST_BYTES = 20_000_000  # whose storing a refused file may waste


class EarlyCopy:
    def __init__(self, threads: ThreadPoolExecutor, name: str, path: Path) -> None:
        self.claimed = False
        self._storing = threads.submit(storage.put, name, path)

    def claim(self) -> str:
        """Its stored name, once it is safe. From then on it is the caller's to discard."""
        self.claimed = True
        return self._storing.result()


@contextmanager
def stored_meanwhile(name: str, file: IO[bytes], size: int) -> Iterator[EarlyCopy | None]:
    """None unless the file lies on the disk, where a second thread can read it too."""
    if not isinstance(file, TemporaryUploadedFile) or size > _MOST_BYTES:
        yield None
        return
    file.flush()
    threads = ThreadPoolExecutor(1)
    copy = EarlyCopy(threads, name, Path(file.temporary_file_path()))
    try:
        yield copy
    finally:
        threads.shutdown()
        if not copy.claimed:
            storage.discard(name)
