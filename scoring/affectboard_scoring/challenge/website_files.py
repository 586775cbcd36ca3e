"""The files of a folder that become public: its pages, and the pictures that those show.

They are those that challenge.toml names, and those linked from its description, licence or pages.
"""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from markdown_it import MarkdownIt

from ..contract.problems import ChallengeError, Problem
from ..tables.arrow import compute
from .downloads import Download
from .folder import Challenge
from .website_definition import MOST_LISTED
from .website_pictures import NoPicture, picture_ending

PAGE_ENDINGS = (".md", ".markdown")
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
LONGEST_PAGE = 200_000
LONGEST_PATH = 200
MOST_PICTURES = 300
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass
class WebsiteFiles:
    """Each by its path in the folder."""

    pages: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, tuple[Path, str]] = field(default_factory=dict)  # with their true endings
    handed_out: set[str] = field(default_factory=set)  # linked, and only in the downloads
    refused: dict[str, str] = field(default_factory=dict)  # with the reason

    @property
    def public(self) -> list[str]:
        return [*self.pages, *self.pictures]


def path_of(link: str, page: str) -> str | None:
    """The path in the folder that a link on a page names. None if it names no file.

    >>> path_of("../img/a%20b.png#top", "pages/rules.md")
    'img/a b.png'
    """
    try:
        parts = urlsplit(link)
    except ValueError:
        return None
    if parts.scheme or parts.netloc or not parts.path:
        return None
    path = unquote(parts.path).replace("\\", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), path)).lstrip("/")


def linked_paths(text: str, page: str) -> Iterator[str]:
    """Of the links and pictures in the Markdown of a page."""
    for block in _MARKDOWN.parse(text):
        for token in block.children or []:
            link = token.attrs.get("href") or token.attrs.get("src")
            if link and (path := path_of(str(link), page)):
                yield path


def website_files(challenge: Challenge, downloads: list[Download]) -> WebsiteFiles:
    """Raises `ChallengeError` if a file that challenge.toml names cannot be shown."""
    definition = challenge.definition
    website = definition.website
    search = _Search(challenge, downloads)
    for path in website.pages:
        search.require("pages", path, PAGE_ENDINGS)
    for key, picture in (("logo", website.logo), ("banner", website.banner)):
        if picture:
            search.require(key, picture, PICTURE_ENDINGS)
    for text in filter(None, (definition.eula, definition.description)):
        search.unread.insert(0, (text, challenge.text(text)))
    search.follow_links()
    return search.found


class _Search:
    def __init__(self, challenge: Challenge, downloads: list[Download]) -> None:
        self.challenge = challenge
        self.folder = challenge.folder.resolve()
        self.found = WebsiteFiles()
        self.unread: list[tuple[str, str]] = []
        self.seen = {challenge.definition.description, challenge.definition.eula}
        self.handed_out = {path for download in downloads for path in download.files}
        self.handed_out |= {posixpath.dirname(path) for path in self.handed_out}
        self.handed_out |= {one.path for one in challenge.definition.downloads if one.path}
        self.data_locations = set(_data_locations(challenge)) - {self.folder, *self.folder.parents}

    def require(self, key: str, path: str, endings: tuple[str, ...]) -> None:
        if path in (self.challenge.definition.description, self.challenge.definition.eula):
            reason = "has a page of its own already"
        elif not path.lower().endswith(endings):
            reason = f"does not end in {' or '.join(endings)}"
        else:
            reason = self._take(path)
        if reason:
            cause = f"challenge.toml: website.{key}: {path} {reason}"
            raise ChallengeError(Problem("wrong_value", cause))
        self.seen.add(path)

    def follow_links(self) -> None:
        while self.unread:
            page, text = self.unread.pop(0)
            for path in linked_paths(text, page):
                if path in self.seen:
                    continue
                self.seen.add(path)
                if reason := self._take(path):
                    self.found.refused[path] = reason
                if path in self.handed_out:
                    self.found.handed_out.add(path)

    def _take(self, path: str) -> str:
        """Gives the reason if it is not taken."""
        if reason := self._obstacle(path):
            return reason
        is_picture = path.lower().endswith(PICTURE_ENDINGS)
        return self._take_picture(path) if is_picture else self._take_page(path)

    def _take_picture(self, path: str) -> str:
        if len(self.found.pictures) >= MOST_PICTURES:
            return f"is past the limit of {MOST_PICTURES} pictures"
        file = self.folder / path
        try:
            with file.open("rb") as content:
                self.found.pictures[path] = (file, picture_ending(content, file.stat().st_size))
        except NoPicture as reason:
            return str(reason)
        return ""

    def _take_page(self, path: str) -> str:
        if len(self.found.pages) >= MOST_LISTED:
            return f"is past the limit of {MOST_LISTED} pages"
        text = self.challenge.text(path)
        if len(text) > LONGEST_PAGE:
            return f"is longer than the limit of {LONGEST_PAGE:,} characters"
        self.found.pages[path] = text
        self.unread.append((path, text))
        return ""

    def _obstacle(self, path: str) -> str:
        file = self.folder / path
        parts = PurePosixPath(path).parts
        if path in self.handed_out:
            return "is in the downloads, which are for those who signed the licence"
        if ".." in parts:
            return "lies outside the folder"
        if len(path) > LONGEST_PATH or not os.path.lexists(file):
            return "is not in the folder"
        if os.path.realpath(file) != str(file):
            return "is reached through a symbolic link"
        if any(part.startswith(".") for part in parts):
            return "is hidden"
        if not path.lower().endswith(PAGE_ENDINGS + PICTURE_ENDINGS) or not file.is_file():
            return "is no page or picture, and is not among the [[downloads]]"
        if any(map(file.is_relative_to, self.data_locations)):
            return "lies among the data, which is never public"
        if self._is_an_item(path):
            return "is named like an item of the data, which is never public"
        return ""

    def _is_an_item(self, path: str) -> bool:
        """A corpus of images may lie in a folder that the definition does not name."""
        file = PurePosixPath(path)
        names = pa.array([path, file.name, file.stem, f"[{file.stem}]"])
        for track in self.challenge.tracks:
            ids = track.items.ids
            if compute.any(compute.is_in(ids, names.cast(ids.type))).as_py():
                return True
        return False


def _data_locations(challenge: Challenge) -> Iterator[Path]:
    """The corpus's folder, the downloads, and every folder that holds tables or media."""
    for root in challenge.roots:
        yield root.resolve()
        for download in challenge.definition.downloads:
            if download.path:
                yield (root / download.path).resolve()
        for name in _data_paths(challenge):
            place = (root / name).resolve()
            yield place
            if place.is_file():
                yield place.parent


def _data_paths(challenge: Challenge) -> Iterator[str]:
    for track in challenge.tracks:
        splits = track.item_list.splits
        tables = (track.definition.labels, track.data.items, track.data.details)
        for path in (*tables, *track.media.values()):
            if path and challenge.paths.exists(path, splits):
                for names in challenge.paths.by_split(path, splits).values():
                    yield from names
