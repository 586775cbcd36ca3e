"""Names that follow content."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from .workspace import Workspace

ABSENT = "0" * 32


def digest(*parts: object) -> str:
    """Of bytes, and of anything that JSON can hold."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[: len(ABSENT)]


def file_digests(files: Sequence[Path | None], workspace: Workspace) -> list[str]:
    """The files are read again only when one of them has been touched."""
    key = f"digests/{digest([_stamp(file) for file in files])}"
    if (known := workspace.local.get(key)) is not None:
        return known.decode().split()
    digests: list[str] = []
    for made in workspace.map(_file_digest, files):
        digests.append(made)
        workspace.report("Reading the files", len(digests), len(files))
    workspace.local.put(key, " ".join(digests).encode())
    return digests


def _stamp(file: Path | None) -> tuple[str, int, int, int] | None:
    if file is None or not file.exists():
        return None
    status = file.stat()
    return str(file), status.st_ino, status.st_size, status.st_ctime_ns


def _file_digest(file: Path | None) -> str:
    if file is None:
        return ABSENT
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[: len(ABSENT)]
    except OSError:
        return ABSENT
