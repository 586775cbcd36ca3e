"""What a training machine works with: the participants' copy, and a store shared with others."""

import shutil
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from affectboard_baselines import SCORES_FILE
from affectboard_baselines.digests import digest
from affectboard_baselines.workspace import FolderStore
from affectboard_scoring import Challenge, load_challenge

from ..challenges.models import LabelVersion
from ..runtime import storage
from ..runtime.staging import staged_archive
from .models import BaselineRun

_copy_in_use = ExitStack()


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
    """The very archives that participants download, so that no baseline sees more than they do.

    Its files stay on this machine at least until this process asks for another copy.
    """
    with _copy_in_use.pop_all():
        archives = [
            _copy_in_use.enter_context(staged_archive(labels.challenge.slug, file.stored))
            for file in labels.files.filter(extra=False)
        ]
    # Each holds one folder, named after the challenge.
    return _open(tuple(next(archive.iterdir()) for archive in archives))


def results_of(run: BaselineRun) -> Path:
    """A folder with a finished run's record, weights, scores and predictions."""
    wanted = {
        name: file
        for name, file in run.files.items()
        if name in ("record.json", "weights.safetensors", SCORES_FILE)
        or (name.endswith(".csv") and "/" not in name)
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
