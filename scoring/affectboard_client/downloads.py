"""Fetch a site's files: resume what was begun, verify what arrived, and unpack it."""

import hashlib
import re
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx

from .errors import SiteError
from .site import Site, refusal

_MOST_FRUITLESS_TRIES = 20
_BY_LINK = {"Prefer": "signed-link"}


class _LinkFails(Exception):
    """The site's bucket gave nothing, as behind a firewall. The site can send the file itself."""


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(
    site: Site, file: dict[str, Any], folder: Path, on_progress: Callable[[int], None]
) -> Path:
    """Returns the verified file. One that is already there and right is not fetched again."""
    path = folder / Path(file["name"]).name
    if path.exists() and _sha256(path) == file["sha256"]:
        return path
    folder.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{file['sha256'][:12]}.partial")
    partial.touch()
    fruitless, by_link = 0, True
    while (had := partial.stat().st_size) < file["size"]:
        try:
            _append(site, file, partial, on_progress, by_link)
        except _LinkFails:
            by_link = False
            continue
        except (httpx.TransportError, SiteError) as fault:
            if isinstance(fault, SiteError) and fault.status < 500:
                raise
        fruitless = 0 if partial.stat().st_size > had else fruitless + 1
        if fruitless == _MOST_FRUITLESS_TRIES:
            raise SiteError(f"{path.name} does not arrive. The same command resumes it later.")
        time.sleep(min(fruitless, 10))
    if _sha256(partial) != file["sha256"]:
        partial.unlink()
        raise SiteError(
            f"{path.name} arrived damaged: its SHA-256 is wrong. Run the command again."
        )
    return partial.replace(path)


def _append(
    site: Site,
    file: dict[str, Any],
    partial: Path,
    on_progress: Callable[[int], None],
    by_link: bool,
) -> None:
    had = partial.stat().st_size
    rest = {"Range": f"bytes={had}-"}
    headers = rest | {"If-Range": f'"{file["sha256"]}"'} | (_BY_LINK if by_link else {})
    # Only the path is taken from the reply, so that the token goes to no other host.
    address = site.url + httpx.URL(file["url"]).path
    with site.http.stream("GET", address, headers=headers) as response:
        if response.is_success:
            return _write(response, partial, on_progress)
        if not (by_link and response.status_code == 302):
            raise refusal(response)
    # A request of its own, which has no token. The bucket's ETag is not ours, so no If-Range.
    try:
        link, timeout = response.headers["Location"], site.http.timeout
        with httpx.stream("GET", link, headers=rest, timeout=timeout) as response:
            _write(response.raise_for_status(), partial, on_progress)
    except httpx.HTTPError:
        if partial.stat().st_size <= had:
            raise _LinkFails from None


def _write(response: httpx.Response, partial: Path, on_progress: Callable[[int], None]) -> None:
    with partial.open("ab" if response.status_code == 206 else "wb") as local:
        for piece in response.iter_bytes():
            local.write(piece)
            on_progress(local.tell())


def require_no_original(folder: Path) -> None:
    """An organizer's own folder often has the slug as its name. Only it names a licence."""
    definition = folder / "challenge.toml"
    if definition.is_file() and re.search(rb"(?m)^\s*eula\s*=", definition.read_bytes()):
        raise SiteError(
            f"{folder} is an organizer's challenge folder, and the download would overwrite "
            "its files. Choose another place with --to."
        )


def unpack(archive: Path, folder: Path) -> None:
    """Extract all of a zip into the folder."""
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
