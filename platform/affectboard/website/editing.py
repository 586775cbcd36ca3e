"""Edits of pages and facts in the console. A reload of the folder keeps them."""

from itertools import count
from typing import Any

from anyascii import anyascii
from django.utils.text import slugify

from affectboard_scoring.challenge.website_definition import MOST_LISTED, WebsiteDefinition

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.models import Challenge
from ..runtime.errors import Conflict, Missing
from ..runtime.text import clean_line
from . import fact_lines
from .contents import Contents
from .models import Page, website_of

FACTS = ("summary", "logo", "banner", "organizers", "contact", "dates", "citation")


def fact_values(challenge: Challenge) -> dict[str, Any]:
    """By the names that `edit_facts` takes."""
    website = website_of(challenge)
    values = {name: getattr(website, name) for name in FACTS}
    values["organizers"] = fact_lines.organizers_text(website.organizers)
    values["dates"] = fact_lines.dates_text(website.dates)
    return values


def edit_facts(organizer: User, challenge: Challenge, **fields: Any) -> None:
    """Changes the fields that are given."""
    if "organizers" in fields:
        fields["organizers"] = fact_lines.read_organizers(fields["organizers"])
    if "dates" in fields:
        fields["dates"] = fact_lines.read_dates(fields["dates"])
    filled = {name: value for name, value in fields.items() if value}
    values = fact_lines.checked(WebsiteDefinition, filled)
    fields |= {name: values[name] for name in filled}
    with locked(challenge):
        website = website_of(challenge)
        changed = [name for name, value in fields.items() if getattr(website, name) != value]
        for name in changed:
            setattr(website, name, fields[name])
        website.save()
        if changed:
            log(challenge, organizer, "edited the front page", ", ".join(changed))


def free_slug(challenge: Challenge, name: str) -> str:
    """One that no page has, in its address or as its path."""
    website = website_of(challenge)
    wanted = slugify(anyascii(name))[:40].strip("-") or "page"
    taken = set(challenge.pages.values_list("slug", flat=True))
    paths = {*challenge.pages.values_list("path", flat=True), *website.handed_out}
    paths |= {website.description_path, website.licence_path}
    slugs = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(slug for slug in slugs if slug not in taken and f"{slug}.md" not in paths)


def find_page(challenge: Challenge, pk: int) -> Page:
    if page := challenge.pages.filter(pk=pk).first():
        return page
    raise Missing("That page has been removed.")


def edit_page(organizer: User, challenge: Challenge, pk: int | None, **fields: str) -> None:
    """Changes the title and the text, where given. Without `pk`, adds a page."""
    if "title" in fields:
        fields["title"] = clean_line(fields["title"], "title")
    if "text" in fields:
        fields["text"] = fields["text"].replace("\r\n", "\n")  # as browsers send it
    with locked(challenge):
        page = _new_page(challenge, fields["title"]) if pk is None else find_page(challenge, pk)
        changed = [name for name, value in fields.items() if getattr(page, name) != value]
        for name in changed:
            setattr(page, name, fields[name])
        page.save()
        if changed:
            action = "added a page" if pk is None else "edited a page"
            log(challenge, organizer, action, f"{page.title}: {', '.join(changed)}")


def _new_page(challenge: Challenge, title: str) -> Page:
    if challenge.pages.count() >= MOST_LISTED:
        raise Conflict(f"A challenge may have {MOST_LISTED} pages. Remove one first.")
    if challenge.pages.filter(title=title).exists():
        raise Conflict(f"There is a page “{title}” already. Edit it, or choose another title.")
    slug = free_slug(challenge, title)
    return Page(challenge=challenge, slug=slug, path=f"{slug}.md")


def move_page(organizer: User, challenge: Challenge, pk: int, before: int) -> None:
    """Put it before another page. From an old tab, that never undoes a move."""
    with locked(challenge):
        page, other = find_page(challenge, pk), find_page(challenge, before)
        contents = Contents(challenge)
        order = [one.path for one in contents.pages]
        place = order.index(other.path)
        if place < order.index(page.path):
            order.remove(page.path)
            order.insert(place, page.path)
            contents.website.order = order
            contents.website.save()
            log(challenge, organizer, "moved a page", f"{page.title}, before {other.title}")


def remove_page(organizer: User, challenge: Challenge, pk: int) -> None:
    with locked(challenge):
        page = find_page(challenge, pk)
        page.delete()
        if page.loaded:
            website = website_of(challenge)
            website.removed_pages.append(page.path)
            website.save()
        log(challenge, organizer, "removed a page", page.title)
