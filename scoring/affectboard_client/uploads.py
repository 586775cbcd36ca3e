"""Send a large file in parts. The site knows which it has, so the same command resumes."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .errors import SiteError
from .output import byte_progress
from .site import Site

_AT_ONCE = 2
_TAIL = 1 << 20  # a zip ends with a checksum of each member


def upload(
    site: Site, path: Path, slug: str, purpose: str, about: dict[str, str] | None = None
) -> int:
    """Returns the upload's id, by which a later request hands the file in."""
    file = _File(path)
    described = {
        "purpose": purpose,
        "about": about or {},
        "name": os.fsencode(path.name).decode(errors="replace"),
        "size": file.size,
        "fingerprint": _sha256(file.read(max(file.size - _TAIL, 0), _TAIL)),
    }

    def begin(afresh: bool) -> dict[str, Any]:
        route, given = f"/challenges/{slug}/transfers", described | {"afresh": afresh}
        return site.send("POST", route, repeatable=True, json=given).json()

    transfer = begin(afresh=False)
    with byte_progress(f"Comparing {path.name} with what has arrived", file.size) as show:
        held = _held_bytes(file, transfer, show)
    if held is None:
        transfer, held = begin(afresh=True), 0
    with byte_progress(f"Uploading {path.name}", file.size, held) as show:
        _send_lacking(site, file, transfer, held, show)
    return transfer["id"]


class _File:
    """A file that must stay as it is, or the site would get pieces of two."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size, _ = self._state = self._look()

    def _look(self) -> tuple[int, int]:
        found = self.path.stat()
        return found.st_size, found.st_mtime_ns

    def read(self, start: int, length: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            content = file.read(length)
        if self._look() != self._state:
            raise SiteError(f"{self.path} changed while it was being sent. Send it again.")
        return content

    def part(self, transfer: dict[str, Any], number: int) -> bytes:
        return self.read(number * transfer["part_size"], transfer["part_size"])


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _held_bytes(file: _File, transfer: dict[str, Any], show: Callable[[int], None]) -> int | None:
    """None if the site has a part of another file."""
    total = 0
    for number, held in enumerate(transfer["parts"]):
        if held:
            content = file.part(transfer, number)
            if _sha256(content) != held:
                return None
            total += len(content)
            show(total)
    return total


def _send_lacking(
    site: Site, file: _File, transfer: dict[str, Any], done: int, show: Callable[[int], None]
) -> None:
    def send(number: int) -> int:
        content = file.part(transfer, number)
        route = f"/transfers/{transfer['id']}/parts/{number}/{_sha256(content)}"
        # httpx keeps a request until the next garbage collection, so its body is emptied here.
        body, length = [content], {"Content-Length": str(len(content))}
        site.send("PUT", route, repeatable=True, content=body, headers=length)
        body.clear()
        return len(content)

    lacking = [number for number, held in enumerate(transfer["parts"]) if not held]
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        try:
            for size in threads.map(send, lacking):
                done += size
                show(done)
        except SiteError as error:
            if error.status and error.status < 500:
                raise
            told = f"{error} What has arrived is kept, so the same command resumes."
            raise SiteError(told, error.status, error.reply) from None
