"""Where a run keeps its caches, and how it reports progress."""

import os
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Protocol, TypeVar

Given = TypeVar("Given")
Made = TypeVar("Made")


@dataclass(frozen=True)
class Progress:
    """How much of a stage is done."""

    stage: str
    done: int
    total: int


class Store(Protocol):
    """Bytes by key, such as a folder or a site's file storage."""

    def get(self, key: str) -> bytes | None:
        """What is stored under the key, or None."""

    def put(self, key: str, data: bytes) -> None:
        """Store the data, whole or not at all."""

    def has(self, key: str) -> bool:
        """Whether anything is stored under the key."""

    def delete(self, key: str) -> None:
        """Remove what is stored under the key, if anything."""


@dataclass(frozen=True)
class FolderStore:
    """A file appears whole or not at all, so several processes may share the folder."""

    folder: Path

    def get(self, key: str) -> bytes | None:
        try:
            return (self.folder / key).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, key: str, data: bytes) -> None:
        with self.writing(key) as file:
            file.write(data)

    def has(self, key: str) -> bool:
        return (self.folder / key).is_file()

    def delete(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    @contextmanager
    def writing(self, key: str) -> Iterator[IO[bytes]]:
        """A file that appears under the key once it is written whole."""
        path = self.folder / key
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@dataclass
class Workspace:
    """What a run is given to work with, offline and on a site alike."""

    folder: Path
    store: Store | None = None
    on_progress: Callable[[Progress], None] = lambda progress: None
    # How many clips are decoded or measured at once; by default one per core.
    processes: int | None = None
    checkpoint_seconds: float = 20  # the least time between two checkpoints
    # The folders of the track's finished runs by their systems, for a system that combines them.
    finished: Mapping[str, Path] = field(default_factory=dict)
    encoders: Path | None = None  # a folder of copies, for where there is no network

    @property
    def local(self) -> FolderStore:
        """For what only this machine can use."""
        return FolderStore(self.folder)

    @property
    def shared(self) -> Store:
        """For what another machine could use: feature shards and checkpoints."""
        return self.local if self.store is None else self.store

    def report(self, stage: str, done: int, total: int) -> None:
        """Tell whoever follows the run. That raises if the run is cancelled."""
        self.on_progress(Progress(stage, done, total))

    def wait_for(self, stage: str, work: Callable[[], Made]) -> Made:
        """For one long call that cannot report by itself.

        If the run is cancelled, the call ends unheeded.
        """
        pool = ThreadPoolExecutor(1)
        future = pool.submit(work)
        pool.shutdown(wait=False)
        self.report(stage, 0, 1)
        while not wait([future], timeout=1).done:
            self.report(stage, 0, 1)
        return future.result()

    def map(self, work: Callable[[Given], Made], inputs: Iterable[Given]) -> Iterator[Made]:
        """Results in order, with few in flight.

        Threads suffice: the decoders and openSMILE release the GIL.
        """
        workers = self.processes or _cores()
        with ThreadPoolExecutor(workers) as pool:
            waiting: deque[Future[Made]] = deque()
            for given in inputs:
                waiting.append(pool.submit(work, given))
                if len(waiting) > 4 * workers:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
