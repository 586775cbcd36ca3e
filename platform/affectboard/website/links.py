"""Where the links on a challenge's pages lead."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urljoin, urlsplit

from django.urls import is_valid_path

from affectboard_scoring.challenge.website_files import path_of

Addresses = frozenset[tuple[str, str]]  # paths in the folder, each with its address on the site


@dataclass(frozen=True)
class PageLinks:
    """It reads no file and no row: a link can lead only to what is listed here, or to a view."""

    page: str  # its path
    front: str  # the challenge's address
    pages: Addresses
    pictures: Addresses

    @cached_property
    def _pictures(self) -> dict[str, str]:
        return dict(self.pictures)

    @cached_property
    def _all(self) -> dict[str, str]:
        return dict(self.pages | self.pictures)

    def picture(self, link: str) -> str | None:
        return self._find(link, self._pictures)

    def address(self, link: str) -> str | None:
        if path_of(link, self.page) is None:
            return link
        parts = urlsplit(link)
        if found := self._find(link, self._all):
            return f"{found}#{parts.fragment}" if parts.fragment else found
        # Such as leaderboard/. Under data/, any name would pass for a view's.
        view = urljoin(self.front, parts.path)
        if link.startswith("/") or (view.endswith(("/", ".zip", ".ics")) and is_valid_path(view)):
            return urljoin(self.front, link)
        return None

    def _find(self, link: str, addresses: dict[str, str]) -> str | None:
        """Beside the page, or else at the top, where all that is made in the console lies."""
        beside = addresses.get(path_of(link, self.page) or "")
        return beside or addresses.get(path_of(link, "") or "")
