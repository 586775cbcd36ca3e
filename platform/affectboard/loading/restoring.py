"""Make a challenge's folder again from what the site stores."""

import io
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..challenges.models import DataFile, LabelVersion
from ..runtime.errors import Conflict, TooLarge, Unavailable
from .models import KeptFolder
from .scratch import local_copy, scratch_folder

NOT_KEPT = (
    "This challenge was loaded by an earlier release, which did not keep its tables. Load its "
    "folder once more, under “Folder and labels” or with the command load_challenge. What was "
    "edited in the console stays."
)
_COPIES = 3  # on the disk at once: the files, their archives, and those in storage


def kept_folder(labels: LabelVersion) -> KeptFolder:
    """The one that was loaded last."""
    if kept := labels.folders.first():
        return kept
    raise Conflict(NOT_KEPT)


@contextmanager
def restored_folder(labels: LabelVersion) -> Iterator[Path]:
    """The folder as it was loaded, with withheld labels and media, and without console edits.

    It may be changed, and its parent is free to serve as the scratch of `make_bundle`.
    """
    kept = kept_folder(labels)
    sources: list[DataFile | KeptFolder] = [*_downloads_of_files(labels), kept]
    with scratch_folder() as scratch:
        _require_room(scratch, sum(source.size for source in sources))
        folder = scratch / "folder"
        for source in sources:
            with _opened(source.stored, scratch) as archive:
                for entry in archive.infolist():
                    entry.filename = _in_folder(entry)
                    archive.extract(entry, folder)
        yield folder


def definition_zip(labels: LabelVersion) -> bytes:
    """challenge.toml with the texts and pictures, and no table."""
    kept = kept_folder(labels)
    tables = set(kept.tables)
    packed = io.BytesIO()
    with (
        scratch_folder() as scratch,
        _opened(kept.stored, scratch) as source,
        zipfile.ZipFile(packed, "w") as archive,
    ):
        for entry in source.infolist():
            if _in_folder(entry) not in tables:
                archive.writestr(_in_folder(entry), source.read(entry))
    return packed.getvalue()


def _downloads_of_files(labels: LabelVersion) -> list[DataFile]:
    """The first download and those of texts hold tables that were written afresh, and blinded."""
    texts = f"{labels.challenge.slug}-texts-"
    _, *others = labels.files.all()
    return [file for file in others if file.extra or not file.name.startswith(texts)]


def _require_room(scratch: Path, size: int) -> None:
    if shutil.disk_usage(scratch).free < _COPIES * size:
        raise TooLarge(
            f"This needs {_COPIES * size / 1e6:,.0f} MB on the site's disk, which has less free. "
            "Make room, or load the folder with the command load_challenge."
        )


@contextmanager
def _opened(stored: str, scratch: Path) -> Iterator[zipfile.ZipFile]:
    try:
        packed = local_copy(stored, scratch)
    except OSError as error:
        raise Unavailable("The stored files cannot be read just now. Try again.") from error
    with zipfile.ZipFile(packed) as archive:
        yield archive
    packed.unlink()


def _in_folder(entry: zipfile.ZipInfo) -> str:
    """Every archive has the challenge's slug as its top folder."""
    return entry.filename.partition("/")[2]
