"""What a run reads. It is laid out from the participants' copy, which has no withheld label."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from affectboard_scoring.programs.inputs import lay_out, lay_out_trial
from affectboard_scoring.programs.unpacking import unpack_zip

from ..challenges.models import DataFile, LabelVersion, Phase, Track
from ..runtime import storage
from ..runtime.staging import staged
from ..training.copies import participants_copy
from .models import Code, Run


def is_for_training(file: DataFile, labels: LabelVersion) -> bool:
    """Whether it is of the splits whose labels participants have."""
    splits = {split for spec in labels.specs.values() for split in spec.splits}
    return not file.extra and not any(map(file.is_of, filter(labels.withholds, splits)))


def _digest(files: Iterable[DataFile], *more: object) -> str:
    return hashlib.sha256(repr([sorted(file.sha256 for file in files), more]).encode()).hexdigest()


def inputs_digest(labels: LabelVersion, track: Track, phase: Phase) -> str:
    """It stays the same when only withheld labels are corrected."""
    files = [file for file in labels.files.all() if not file.extra]
    if labels.withholds(phase.split):
        files = [file for file in files if file.holds_inputs_of(phase.split)]
    else:
        files = [file for file in files if is_for_training(file, labels)]
    return _digest(files, labels.specs[track.slug].splits[phase.split].items)


@contextmanager
def staged_inputs(run: Run, labels: LabelVersion) -> Iterator[Path]:
    """Laid out once on each machine."""
    split = run.phase.split if run.submission_id else None

    def fill(folder: Path) -> None:
        track = participants_copy(labels).track(run.track.slug)
        if split:
            lay_out(track, split, folder / "input")
        else:
            lay_out_trial(track, folder / "input")

    key = _digest(labels.files.filter(extra=False), run.track.slug, split)
    with staged(run.phase.challenge.slug, f"inputs-{key}", fill) as folder:
        yield folder / "input"


@contextmanager
def staged_code(code: Code, slug: str) -> Iterator[Path]:
    """Unpacked once on each machine. Raises `Refusal` for a damaged zip."""

    def fill(folder: Path) -> None:
        with storage.open_seekable(code.stored) as file:
            unpack_zip(file, folder)

    with staged(slug, f"code-{code.digest}", fill) as folder:
        yield folder
