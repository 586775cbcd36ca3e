"""What a training machine works with: the participants' copy, and a store shared with others."""

import shutil
import zipfile
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from affectboard_baselines import SCORES_FILE
from affectboard_baselines.digests import digest
from affectboard_baselines.workspace import FolderStore
from affectboard_scoring import Challenge, load_challenge

from ..challenges.models import DataFile, LabelVersion
from ..runtime import storage
from .models import BaselineRun


class SharedStore:
    def get(self, key: str) -> bytes | None:
        try:
            return storage.read(storage.CACHE + key)
        except FileNotFoundError:
            return None

    def put(self, key: str, data: bytes) -> None:
        storage.put(storage.CACHE + key, data)

    def has(self, key: str) -> bool:
        return storage.exists(storage.CACHE + key)

    def delete(self, key: str) -> None:
        storage.discard(storage.CACHE + key)


def participants_copy(labels: LabelVersion) -> Challenge:
    """The very archives that participants download, so that no baseline sees more than they do."""
    return _open(tuple(_unpacked(file) for file in labels.files.filter(extra=False)))


def results_of(run: BaselineRun) -> Path:
    """A folder with a finished run's record, scores and predictions, for fusing it."""
    wanted = {
        name: file
        for name, file in run.files.items()
        if name in ("record.json", SCORES_FILE) or (name.endswith(".csv") and "/" not in name)
    }
    folder = settings.HOME / "cache/results" / digest(wanted)
    local = FolderStore(folder)
    for name, file in wanted.items():
        if not local.has(name):
            with storage.stream(file["stored"]) as stored, local.writing(name) as copy:
                shutil.copyfileobj(stored, copy)
    return folder


@lru_cache(maxsize=1)
def _open(folders: tuple[Path, ...]) -> Challenge:
    challenge = load_challenge(folders[0])
    challenge.roots += folders[1:]
    return challenge


def unpacked_place(file: DataFile) -> Path:
    return Path(settings.HOME, "cache/copies", file.sha256)


def _unpacked(file: DataFile) -> Path:
    folder = unpacked_place(file)
    partial = folder.with_suffix(".partial")
    archive = folder.with_suffix(".zip")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with storage.stream(file.stored) as stored, archive.open("wb") as local:
                shutil.copyfileobj(stored, local)
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(partial)
            archive.unlink()
            partial.rename(folder)
    return next(folder.iterdir())  # each archive holds one folder, named after the challenge
