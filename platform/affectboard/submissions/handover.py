"""Spare a worker on this machine the second reading of a file that a request has just checked.

The values wait on the local disk. Nothing rests on them: they count only if they have the
submission's fingerprint, and without them the worker reads the stored file.
"""

import time
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from django.conf import settings
from django.dispatch import receiver

from affectboard_scoring import Predictions
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.data.manifest import Manifest

from ..runtime.sweeps import tidying
from .models import Submission

# If no worker here takes them, these bound the disk that they fill.
_MOST_BYTES = 8_000_000
_MOST_FILES = 32
_KEPT_SECONDS = 60


def _folder() -> Path:
    return settings.HOME / "scratch/checked"


def portable(predictions: Predictions) -> Floats | None:
    fits = not predictions.texts and predictions.values.nbytes <= _MOST_BYTES
    return predictions.values if fits else None


def leave(stored: str, values: Floats | None) -> None:
    with suppress(OSError):
        if values is not None and _clear_old() < _MOST_FILES:
            (_folder() / PurePosixPath(stored).name).write_bytes(
                np.asarray(values, "<f8").tobytes()
            )


def take(submission: Submission, manifest: Manifest) -> Predictions | None:
    """`manifest` is that of the labels against which the file was checked."""
    path = _folder() / PurePosixPath(submission.stored).name
    try:
        values = np.fromfile(path, "<f8")
        path.unlink()
        predictions = Predictions(manifest, values.reshape(len(manifest.targets), manifest.rows))
    except (OSError, ValueError):
        return None
    return predictions if predictions.fingerprint == submission.fingerprint else None


@receiver(tidying)
def _clear_old(**_: Any) -> int:
    """Returns how many are left."""
    _folder().mkdir(mode=0o700, exist_ok=True)
    left = 0
    for path in _folder().iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
            else:
                left += 1
    return left
