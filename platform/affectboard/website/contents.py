"""A challenge's pages, pictures and facts, as its visitors get them."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from affectboard_scoring.challenge.website_files import linked_paths, path_of

from ..challenges.models import Challenge
from ..runtime.markdown import Rendered, anchor_of, first_paragraph, render, split_title
from .links import PageLinks
from .models import Page, Picture, Website, website_of


class _Text(NamedTuple):
    path: str
    address: str
    title: str
    text: str


class Contents:
    def __init__(self, challenge: Challenge) -> None:
        self.challenge = challenge

    @cached_property
    def website(self) -> Website:
        return website_of(self.challenge)

    @cached_property
    def pages(self) -> list[Page]:
        """In their order. Their texts are fetched only when asked for."""
        places = {path: place for place, path in enumerate(self.website.order)}
        pages = self.challenge.pages.defer("text", "loaded")
        return sorted(pages, key=lambda page: places.get(page.path, len(places)))

    @cached_property
    def _stored_pictures(self) -> dict[str, Picture]:
        return {one.path: one for one in self.challenge.pictures.all()}

    def _picture(self, path: str) -> str:
        found = self._stored_pictures.get(path) if path else None
        return self._address("website_picture", found.name) if found else ""

    @cached_property
    def pictures(self) -> dict[str, str]:
        """Their addresses, by their paths."""
        return {path: self._picture(path) for path in self._stored_pictures}

    @property
    def logo(self) -> str:
        return self._picture(self.website.logo)

    @property
    def banner(self) -> str:
        return self._picture(self.website.banner)

    @property
    def preview_picture(self) -> str:
        """For a link's preview, where SVG is not shown."""
        usable = (one for one in (self.banner, self.logo) if one and not one.endswith(".svg"))
        return next(usable, "")

    @property
    def summary(self) -> str:
        return self.website.summary or opening_of(self.challenge.description)

    @property
    def contact_address(self) -> str:
        contact = self.website.contact
        return contact if "://" in contact else f"mailto:{contact}"

    def description(self, text: str | None = None) -> SafeString:
        """The stored one, unless a text is given."""
        text = self.challenge.description if text is None else text
        return self.under_title(self.challenge.title, text, self.website.description_path)

    def under_title(self, title: str, text: str, path: str) -> SafeString:
        """Without a first heading that only repeats the title."""
        heading, rest = split_title(text)
        return self.html(rest if heading == title else text, path)

    def html(self, text: str, path: str = "") -> SafeString:
        return mark_safe(self._render(text, path).html)

    def linked_from(self) -> dict[str, str]:
        """For each path that is linked or shown, one place that does so."""
        places = {self.website.logo: "the logo", self.website.banner: "the banner"}
        for title, text in self.challenge.announcements.values_list("title", "text"):
            places |= dict.fromkeys(linked_paths(text, ""), f"the announcement “{title}”")
        for one in self._texts():
            for start in (one.path, ""):
                places |= dict.fromkeys(linked_paths(one.text, start), f"“{one.title}”")
        return places

    def broken_links(self, reasons: Mapping[str, str] | None = None) -> list[str]:
        """A sentence for each. `reasons` tell, by its path, why a file was not loaded."""
        texts = self._texts()
        faults = (
            f"{one.path}: {fault}"
            for one in texts
            for fault in self._faults(one.text, one.path, texts, reasons or {})
        )
        return list(dict.fromkeys(faults))

    def broken_links_in(self, text: str, path: str) -> list[str]:
        """Of a text that is not saved yet."""
        return self._faults(text, path, self._texts(), {})

    def _faults(
        self, text: str, path: str, texts: list[_Text], reasons: Mapping[str, str]
    ) -> list[str]:
        rendered = self._render(text, path)
        by_address = {one.address: one for one in texts}
        title = next((one.title for one in texts if one.path == path), "")
        by_address[""] = _Text(path, "", title, text)
        faults = []
        for link, address in rendered.links.items():
            written = Truncator(unquote(link).replace("\0", "")).chars(100)
            target = path_of(link, path)
            if address is None and target is None:
                faults.append(f"The picture {written} is not shown, since it is not on this site.")
            elif address is None:
                reason = reasons.get(target or "", "is no page or picture of this challenge")
                faults.append(f"The link to {written} is broken: it {reason}.")
            else:
                page, _, anchor = address.partition("#")
                if anchor and page in by_address and not self._has(by_address[page], anchor):
                    faults.append(f"The link to {written} is broken: there is no such heading.")
        return faults

    def _has(self, page: _Text, anchor: str) -> bool:
        anchors = self._render(page.text, page.path).anchors
        return unquote(anchor) in ("top", anchor_of(page.title), *anchors)

    def _texts(self) -> list[_Text]:
        challenge = self.challenge
        front = challenge.get_absolute_url()
        texts = [_Text(self.website.description_path, front, "Overview", challenge.description)]
        licence = self._address("licence")
        # The one in force, and a newer one that waits.
        for version in challenge.licences.all()[:2]:
            texts.append(_Text(self.website.licence_path, licence, "Licence", version.text))
            if version.published_at:
                break
        for page in challenge.pages.all():
            address = self._address("website_page", page.slug)
            texts.append(_Text(page.path, address, page.title, page.text))
        return texts

    @cached_property
    def _page_addresses(self) -> dict[str, str]:
        addresses = dict.fromkeys(self.website.handed_out, self._address("data"))
        addresses[self.website.description_path] = self._address("challenge")
        addresses[self.website.licence_path] = self._address("licence")
        for page in self.pages:
            addresses[page.path] = self._address("website_page", page.slug)
        return addresses

    def _render(self, text: str, path: str) -> Rendered:
        pages = frozenset(self._page_addresses.items())
        pictures = frozenset(self.pictures.items())
        return render(text, PageLinks(path, self._address("challenge"), pages, pictures))

    def _address(self, view: str, *rest: str) -> str:
        return reverse(view, args=[self.challenge.slug, *rest])


def opening_of(text: str) -> str:
    """The first words of some Markdown."""
    return Truncator(first_paragraph(text)).chars(200)
