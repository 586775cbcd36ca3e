"""Pack a folder of code. The same files give the same bytes, so an upload of them can resume."""

import os
import shutil
import zipfile
from pathlib import Path

from ..contract.problems import Problem, Refusal
from .package import (
    ENVIRONMENT_MARKS,
    LITTER,
    MOST_FILES,
    environments_left_out,
    start_among,
    too_many_files,
)

_DOWNLOAD_MARKS = {"challenge.toml", "archives"}
_WORTH_DEFLATING = 1_000_000  # larger files are mostly weights, which hardly shrink


def pack_folder(folder: Path, target: Path) -> list[Problem]:
    """Write the zip, and give warnings. A link is packed as the file or folder that it leads to."""
    files, warnings = _files_in(folder)
    start_among(files)
    with zipfile.ZipFile(target, "w") as archive:
        for path, file in sorted(files.items()):
            add_file(archive, path, file)
    return warnings


def add_file(archive: zipfile.ZipFile, path: str, file: Path) -> None:
    """In constant memory, and without the file's time and permissions."""
    entry = zipfile.ZipInfo(path)
    entry.file_size, entry.external_attr = file.stat().st_size, 0o100755 << 16
    if entry.file_size < _WORTH_DEFLATING:
        entry.compress_type = zipfile.ZIP_DEFLATED
    with file.open("rb") as source, archive.open(entry, "w") as packed:
        shutil.copyfileobj(source, packed, 1 << 20)


def _files_in(top: Path) -> tuple[dict[str, Path], list[Problem]]:
    """The files by their paths, and warnings of what was passed over."""
    files: dict[str, Path] = {}
    environments, warnings = [], []
    waiting = [("", top, {top.resolve()})]
    while waiting:
        prefix, folder, above = waiting.pop()
        names = set(os.listdir(folder))  # noqa: PTH208
        if prefix and names & ENVIRONMENT_MARKS:
            environments.append(prefix.removesuffix("/"))
            continue
        if prefix and names >= _DOWNLOAD_MARKS:
            cause = f"The challenge's downloaded data in {prefix} is left out"
            warnings.append(Problem("data", cause, "Your program finds its inputs in /input."))
            continue
        for name in names - LITTER:
            place, path = folder / name, prefix + name.encode(errors="replace").decode()
            if place.is_file():
                files[path] = place
            elif place.is_dir() and (real := place.resolve()) not in above:
                waiting.append((f"{path}/", place, above | {real}))
            elif not place.exists():
                raise Refusal(Problem("link", f"{place} is a link to nothing", "Remove it."))
        if len(files) > MOST_FILES:
            raise Refusal(too_many_files())
    return files, warnings + environments_left_out(environments)
