"""Open the participants' copy where it is stored. Only its tables are unpacked."""

import io
import struct
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tinytag import TinyTag, TinyTagException

from affectboard_scoring import Track, load_challenge
from affectboard_scoring.data.paths import EACH_SPLIT

from ..challenges.models import LabelVersion
from ..runtime import storage
from ..runtime.scratch import scratch_folder
from .facts import Member

SHOWN_MEDIA = ("audio", "video", "transcripts")
_LOCAL_HEADER = struct.Struct("<26xHH")  # of a zip; it ends with the lengths of two more fields


class Copy:
    """Each media file is an empty stand-in, so that the scorer matches it to its item as ever."""

    def __init__(self, files: dict[str, IO[bytes]], scratch: Path) -> None:
        self.names = list(files)  # of the downloads; the first holds the labels
        self._files, self._scratch = files, scratch
        self._packed: dict[str, tuple[str, zipfile.ZipInfo]] = {}
        self._seconds: dict[str, float | None] = {}
        for name, file in files.items():
            with zipfile.ZipFile(file) as archive:
                for entry in archive.infolist():
                    if entry.compress_type == zipfile.ZIP_STORED:
                        self._packed[entry.filename] = name, entry
                    else:
                        archive.extract(entry, scratch)
        self.challenge = load_challenge(next(scratch.iterdir()))
        self._make_stand_ins()

    def _make_stand_ins(self) -> None:
        folders = tuple(
            str(PurePosixPath(self.challenge.folder.name, path.partition(EACH_SPLIT)[0]))
            for track in self.challenge.tracks
            for name, path in track.data.media.items()
            if name in SHOWN_MEDIA
        )
        paths = [self._scratch / name for name in self._packed if name.startswith(folders)]
        for folder in {path.parent for path in paths}:
            folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.touch()

    def media(self, track: Track, name: str, split: str) -> list[str | None]:
        """Each item's file, by its path in the archives."""
        first = len(self._scratch.as_posix()) + 1
        files = track.media_files(name, split)
        return [file.as_posix()[first:] if file else None for file in files]

    def archive_of(self, path: str) -> str:
        return self._packed[path][0]

    def member(self, path: str) -> Member:
        archive, entry = self._packed[path]
        header = self._read(archive, entry.header_offset, _LOCAL_HEADER.size)
        start = entry.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack(header))
        return Member(
            archive=archive, name=path.rpartition("/")[2], start=start, size=entry.file_size
        )

    def in_stored_order(self, paths: list[str]) -> list[str]:
        """In which a bucket serves many small files with one request."""
        return sorted(paths, key=lambda path: self._packed[path][1].header_offset)

    def seconds(self, path: str) -> float | None:
        """None if the file's header does not tell."""
        if path not in self._seconds:
            self._seconds[path] = self._measure(self.member(path))
        return self._seconds[path]

    def _measure(self, member: Member) -> float | None:
        def read_range(start: int, length: int) -> bytes:
            return self._read(member.archive, member.start + start, length)

        file = io.BufferedReader(storage.RangedFile(read_range, member.size))
        try:
            return TinyTag.get(member.name, file_obj=file, tags=False).duration
        except TinyTagException as error:
            if isinstance(error.__cause__, OSError):  # an outage, which tinytag has wrapped
                raise error.__cause__ from None
            return None

    def _read(self, archive: str, start: int, length: int) -> bytes:
        self._files[archive].seek(start)
        return self._files[archive].read(length)


@contextmanager
def opened_copy(labels: LabelVersion) -> Iterator[Copy]:
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        files = {
            file.name: stack.enter_context(storage.open_seekable(file.stored))
            for file in labels.files.filter(extra=False)
        }
        yield Copy(files, scratch)
