"""Export a finished challenge as a static site, by following links from its front page."""

import posixpath
import time
import zipfile
from collections import deque
from functools import cache, partial
from typing import IO
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

from ..challenges.models import Challenge
from ..errands.orders import OnProgress, unreported
from ..runtime.errors import Conflict
from ..runtime.mail import absolute_url
from .public_files import PublicFile, PublicFiles
from .rewriting import rewritten


def obstacle_to_export(challenge: Challenge) -> str:
    if challenge.draft:
        return "A draft has no public pages to export."
    if not challenge.phases.exclude(published_at=None).exists():
        return "It can be exported once its results are published."
    return ""


def export_site(challenge: Challenge, file: IO[bytes], on_progress: OnProgress = unreported) -> int:
    """Writes a zip with one folder, and returns the number of pages in it."""
    if obstacle := obstacle_to_export(challenge):
        raise Conflict(obstacle)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        return _Export(challenge, archive).run(on_progress)


class _Export:
    def __init__(self, challenge: Challenge, archive: zipfile.ZipFile) -> None:
        self.challenge, self.archive = challenge, archive
        self.file_at = cache(PublicFiles(challenge).at)
        self.host = urlsplit(absolute_url("/")).netloc
        self.present: dict[str, bool] = {}  # by name, of all that was asked for
        self.pages: deque[tuple[PublicFile, bytes]] = deque()  # their links are not followed yet

    def run(self, on_progress: OnProgress) -> int:
        self._include(self.file_at(self.challenge.get_absolute_url(), ""))
        done = 0
        while self.pages:
            page, content = self.pages.popleft()
            html = rewritten(content.decode(), cache(partial(self._relink, page)))
            self._write(page, html.encode())
            done += 1
            on_progress("writing the pages", done, done + len(self.pages))
        return done

    def _write(self, file: PublicFile, content: bytes) -> None:
        entry = zipfile.ZipInfo(f"{self.challenge.slug}/{file.name}", time.gmtime()[:6])
        entry.external_attr = 0o100644 << 16  # so that a web server may read it
        self.archive.writestr(entry, content, zipfile.ZIP_DEFLATED)

    def _include(self, file: PublicFile | None) -> bool:
        """Returns whether the static site has it."""
        if file is None:
            return False
        if file.name not in self.present:
            content = file.read()
            self.present[file.name] = content is not None
            if content is not None and file.name.endswith(".html"):
                self.pages.append((file, content))
            elif content is not None:
                self._write(file, content)
        return self.present[file.name]

    def _relink(self, page: PublicFile, address: str) -> str | None:
        if address.startswith("#"):
            return address
        try:
            target = urlsplit(urljoin(absolute_url(page.address), address))
        except ValueError:
            return None
        if target.netloc != self.host:
            return address
        if "sort" in parse_qs(target.query):  # each order would be another copy of the board
            return None
        file = self.file_at(unquote(target.path), target.query)
        if file is None or not self._include(file):
            return None
        relative = posixpath.relpath(f"/{file.name}", posixpath.dirname(f"/{page.name}"))
        return f"{relative}#{target.fragment}" if target.fragment else relative
