"""Check a zip of code from its directory alone, which is quick however large the zip is."""

import io
import os
import posixpath
import re
import stat
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from ..contract.problems import EXAMPLES, Problem, Refusal, counted, listed, quoted, refuse_if_any

GIGABYTE = 10**9
LARGEST_UNPACKED = 20 * GIGABYTE
MOST_FILES = 100_000
STARTS = ("run", "run.sh", "run.py")  # the first that is there is started
LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".git"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}  # at the top of a virtualenv, or of conda's

_LARGEST_DIRECTORY = 200 * MOST_FILES  # in bytes
_MOST_SWELLING = 100  # times the zip's size, beyond the first gigabyte
_LONGEST_NAME, _LONGEST_PATH, _DEEPEST = 255, 1_000, 50
_ENCRYPTED, _UTF_8 = 0x1, 0x800
_METHODS = {9: "Deflate64, as Windows does for large files", 12: "bzip2", 14: "LZMA"}
_OTHER_ARCHIVES = (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\xfd7zXZ", b"BZh", b"(\xb5/\xfd")
_LET_US = "or give its folder to the affectboard command, which packs it for you."

Zip = Path | IO[bytes]
Entries = dict[str, zipfile.ZipInfo]  # the files, by their paths


@dataclass(frozen=True)
class Contents:
    """What a zip of code unpacks to."""

    start: str  # one of STARTS
    files: int
    size: int
    warnings: list[Problem]


@dataclass(frozen=True)
class Package:
    """An open zip that has passed the check."""

    archive: zipfile.ZipFile
    entries: Entries
    contents: Contents


def check_zip(file: Zip, largest: int = LARGEST_UNPACKED) -> Contents:
    """Raises `Refusal` unless it has a program to start, and unpacks safely to `largest` bytes."""
    with opened(file, largest) as package:
        return package.contents


@contextmanager
def opened(file: Zip, largest: int) -> Iterator[Package]:
    """As `check_zip`, for a caller that goes on to read the files."""
    with ExitStack() as stack:
        stream = _ShortReads(
            stack.enter_context(file.open("rb")) if isinstance(file, Path) else file
        )
        archive = stack.enter_context(_directory(stream))
        named = [(_path_of(entry), entry) for entry in archive.infolist()]
        refuse_if_any(_path_problems(named))
        entries, warnings = _wanted({path: one for path, one in named if not _is_folder(one)})
        entries = _without_enclosing_folder(entries)
        size = sum(entry.file_size for entry in entries.values())
        refuse_if_any(
            _entry_problems(entries) + _size_problems(entries, size, stream.size, largest)
        )
        yield Package(
            archive, entries, Contents(start_among(entries), len(entries), size, warnings)
        )


def start_among(paths: Collection[str]) -> str:
    """The program to start, given the paths of all files. Raises `Refusal` if there is none."""
    if start := next((name for name in STARTS if name in paths), None):
        return start
    cause = "There is no file called run, run.sh or run.py at the top"
    alike = sorted(filter(re.compile(r"(?i)(^|/)run(\.sh|\.py)?(\.txt|\.bat)?$").search, paths))
    if alike:
        fix = f"There is {listed(alike, EXAMPLES)}: put it at the top, under one of those names."
    else:
        top = sorted({path.partition("/")[0] for path in paths})
        fix = f"Add one that starts your system. At the top there is {listed(top, 8) or 'nothing'}."
    raise Refusal(Problem("no_program", cause, fix))


def environments_left_out(folders: Collection[str]) -> list[Problem]:
    """The warning that these virtual environments are not sent along."""
    cause = "A virtual environment works only where it was made, so it is left out"
    fix = "For a package that the image lacks, use: pip install --target packages NAME"
    return _about("environment", cause, fix, sorted(folders))


def too_many_files() -> Problem:
    """Of a zip or a folder."""
    cause = f"There are more files than the limit of {MOST_FILES:,}"
    return Problem("too_large", cause, "Leave out data, caches and virtual environments.")


def damaged(cause: str) -> Refusal:
    """Of a zip that cannot be read."""
    return Refusal(Problem("damaged", cause, f"Pack it again as a zip, {_LET_US}"))


class _ShortReads(io.RawIOBase):
    """zipfile reads a directory in one piece and makes an object of each entry, however many."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        stream.seek(0, os.SEEK_END)
        self.size = stream.tell()

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += (0, self._stream.tell(), self.size)[whence]
        if not 0 <= offset <= self.size:
            raise zipfile.BadZipFile  # a file might raise OSError, as a failing disk does
        self._stream.seek(offset)
        return offset

    def read(self, size: int = -1) -> bytes:
        if size > _LARGEST_DIRECTORY:
            raise Refusal(too_many_files())
        return self._stream.read(size)


def _directory(stream: _ShortReads) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except Refusal:
        raise
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError):
        stream.seek(0)
        head = stream.read(512)
    if head.startswith(b"PK\x05\x06"):
        start_among([])
    if head.startswith(b"PK"):
        raise damaged("The zip is damaged or cut short")
    is_archive = head.startswith(_OTHER_ARCHIVES) or head[257:262] == b"ustar"
    cause = "This is another sort of archive than a zip" if is_archive else "This is not a zip"
    fix = f"Zip the folder that holds your program and its weights, {_LET_US}"
    raise Refusal(Problem("not_a_zip", cause, fix))


def _path_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF_8:
        with suppress(UnicodeError):  # Finder and Info-ZIP write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return PurePosixPath(name.replace("\\", "/")).as_posix()


def _is_folder(entry: zipfile.ZipInfo) -> bool:
    return entry.filename.endswith(("/", "\\")) or stat.S_ISDIR(entry.external_attr >> 16)


def _path_problems(named: list[tuple[str, zipfile.ZipInfo]]) -> list[Problem]:
    files = [path for path, entry in named if not _is_folder(entry)]
    if long := [path for path in files if _is_too_long(path)]:
        return _about("long_path", "A path is too long or too deep", "Shorten it.", long)
    outside = [path for path in files if re.search(r"^(/|\w:/|\.$)|(^|/)\.\.(/|$)", path)]
    fix = "Pack from inside the folder, as with: zip -r ../code.zip ."
    problems = _about("outside", "A path leads out of the zip's folder", fix, outside)
    folders = {folder for path in files for folder in _folders_of(path)}
    twice = [path for path, count in Counter(files).items() if count > 1 or path in folders]
    return problems + _about("repeated", "A name is used twice", "Pack a new zip.", twice)


def _is_too_long(path: str) -> bool:
    raw = path.encode()
    names = raw.split(b"/")
    return len(raw) > _LONGEST_PATH or len(names) > _DEEPEST or max(map(len, names)) > _LONGEST_NAME


def _folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _wanted(entries: Entries) -> tuple[Entries, list[Problem]]:
    """Without litter and virtual environments. A folder that has the program is no environment."""
    entries = {path: one for path, one in entries.items() if LITTER.isdisjoint(path.split("/"))}
    environments = {
        folder
        for path in entries
        for mark in ENVIRONMENT_MARKS.intersection(path.split("/"))
        if (folder := f"/{path}/".partition(f"/{mark}/")[0][1:])
        if not any(f"{folder}/{start}" in entries for start in STARTS)
    }
    kept = {
        path: one for path, one in entries.items() if environments.isdisjoint(_folders_of(path))
    }
    return kept, environments_left_out(environments)


def _without_enclosing_folder(entries: Entries) -> Entries:
    folder = posixpath.commonpath([posixpath.dirname(path) for path in entries] or [""])
    return {path.removeprefix(f"{folder}/"): entry for path, entry in entries.items()}


def _entry_problems(entries: Entries) -> list[Problem]:
    locked = [path for path, entry in entries.items() if entry.flag_bits & _ENCRYPTED]
    if locked:
        return [Problem("encrypted", "The zip has a password", "Pack it without one.")]
    links = [path for path, entry in entries.items() if stat.S_ISLNK(entry.external_attr >> 16)]
    fix = f"Put the files themselves there, as zip -r does without -y, {_LET_US}"
    problems = _about("link", "The zip holds a link in place of a file", fix, links)
    usual = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
    for method in sorted({entry.compress_type for entry in entries.values()} - usual):
        cause = f"The zip is packed with {_METHODS.get(method, 'an unusual method')}"
        problems.append(Problem("method", cause, f"Choose plain Deflate, as in 7-Zip, {_LET_US}"))
    return problems


def _size_problems(entries: Entries, size: int, packed: int, largest: int) -> list[Problem]:
    if len(entries) > MOST_FILES:
        return [too_many_files()]
    limit = min(largest, GIGABYTE + _MOST_SWELLING * packed)
    if size <= limit:
        return []
    allowed = f"the limit of {largest / GIGABYTE:g} GB"
    if limit < largest:
        allowed = f"{_MOST_SWELLING} times its own size"
    heaviest = max(entries, key=lambda path: entries[path].file_size)
    cause = f"The zip unpacks to {counted(size, 'byte', 'bytes')}, which is more than {allowed}"
    fix = f"Leave out what the program does not need. The largest file is {quoted(heaviest)}."
    return [Problem("too_large", cause, fix)]


def _about(code: str, cause: str, fix: str, paths: list[str]) -> list[Problem]:
    examples = list(map(quoted, paths[:EXAMPLES]))
    return [Problem(code, cause, fix, examples, len(paths))] if paths else []
