"""The keys under [website] in challenge.toml."""

import re
from datetime import date
from typing import Annotated, Any

from msgspec import Meta

from ..contract.sections import Section
from ..contract.values import FolderPath, Instant, Text, require_distinct

MOST_LISTED = 100
LONGEST_SUMMARY = 300
LONGEST_CITATION = 5_000
_WEB_ADDRESS = r"https?://[^\s/|\[\]]+(/[^\s|]*)?"
_MAIL_ADDRESS = r"[\w.+'-]+@[\w-]+(\.[\w-]+)+"


def _trimmed(value: Any) -> Any:
    return value.replace("\r\n", "\n").replace("\0", "").strip() if type(value) is str else value


def _one_line(value: Any) -> Any:
    return " ".join(_trimmed(value).split()) if isinstance(value, str) else value


def _cell(value: Any) -> Any:
    """The console shows it on a line whose parts are divided by a bar."""
    if "|" in str(value):
        raise ValueError("leave out the |")
    return _one_line(value)


def _web_address(value: Any) -> Any:
    if not re.fullmatch(_WEB_ADDRESS, str(value).strip()):
        raise ValueError("give a web address that starts with https://")
    return value


def _contact(value: Any) -> Any:
    text = str(value).strip().removeprefix("mailto:")
    if text and not re.fullmatch(f"{_MAIL_ADDRESS}|{_WEB_ADDRESS}", text):
        raise ValueError("give an e-mail address, or a web address that starts with https://")
    return _trimmed(text)


Cell = Annotated[Text, _cell]


class OrganizerDefinition(Section, kw_only=True):
    """One of [[website.organizers]]: a name on the front page, not an account."""

    name: Cell
    affiliation: Cell | None = None
    url: Annotated[Text, _web_address] | None = None


class DateDefinition(Section, kw_only=True):
    """One of [[website.dates]]: a whole day, or a moment such as a deadline."""

    title: Cell
    day: date | None = None
    at: Instant | None = None

    def __post_init__(self) -> None:
        when = self.day or self.at
        if when is None or (self.day and self.at):
            raise ValueError("give either a day, or a moment as at")
        if not 2000 <= when.year <= 2200:
            raise ValueError("check the year")


class WebsiteDefinition(Section, kw_only=True):
    """What the site tells of a challenge, beside its description."""

    summary: Annotated[str, Meta(max_length=LONGEST_SUMMARY), _one_line] = ""
    pages: list[FolderPath] = []
    logo: FolderPath | None = None
    banner: FolderPath | None = None
    organizers: list[OrganizerDefinition] = []
    contact: Annotated[str, Meta(max_length=300), _contact] = ""
    dates: list[DateDefinition] = []
    citation: Annotated[str, Meta(max_length=LONGEST_CITATION), _trimmed] = ""

    def __post_init__(self) -> None:
        for name in ("pages", "organizers", "dates"):
            if len(getattr(self, name)) > MOST_LISTED:
                raise ValueError(f"give at most {MOST_LISTED} {name}")
        require_distinct(f"the page {path}" for path in self.pages)
        require_distinct(f"the date “{one.title}”" for one in self.dates)
