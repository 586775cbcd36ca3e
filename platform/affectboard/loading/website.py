"""Bring a folder's pages, pictures and facts to the site, keeping the console's edits."""

from pathlib import PurePosixPath

import msgspec

from ..challenges.models import Challenge
from ..runtime.markdown import split_title
from ..website.contents import Contents
from ..website.editing import FACTS, free_slug
from ..website.models import Page, Picture, Website, website_of
from .bundle import Bundle
from .merging import REPLACES_EDIT, Merger

_MOST_NAMED = 30


def load_website(challenge: Challenge, bundle: Bundle, merger: Merger, new: bool) -> list[str]:
    """Returns a sentence for each link that leads nowhere."""
    website = website_of(challenge)
    if merger.overwrite:
        website.removed_pages = []
    _facts(website, bundle, merger, new)
    website.save()
    _drop_pages(challenge, bundle, merger)
    for path, text in bundle.website.pages.items():
        if path not in website.removed_pages:
            _page(challenge, path, text, merger)
    _pictures(challenge, bundle, merger)
    broken = Contents(challenge).broken_links(bundle.website.refused)
    if len(broken) > _MOST_NAMED:
        broken[_MOST_NAMED:] = [f"{len(broken) - _MOST_NAMED:,} more links are broken."]
    return broken


def _facts(website: Website, bundle: Bundle, merger: Merger, new: bool) -> None:
    definition = bundle.definition
    given = msgspec.to_builtins(definition.website)
    values = {name: given[name] for name in FACTS}
    values["logo"] = given["logo"] or ""
    values["banner"] = given["banner"] or ""
    values["order"] = given["pages"]
    merger.merge(website, "Website", values, new)
    website.description_path = definition.description or "README.md"
    website.licence_path = definition.eula or "EULA.md"
    own_downloads = {download.path for download in definition.downloads if download.path}
    website.handed_out = sorted(bundle.website.handed_out | own_downloads)


def _drop_pages(challenge: Challenge, bundle: Bundle, merger: Merger) -> None:
    """Those that came from the folder and have left it."""
    for page in challenge.pages.exclude(path__in=list(bundle.website.pages)):
        if not page.loaded:
            continue
        edited = page.loaded != {"title": page.title, "text": page.text}
        if merger.overwrite or not edited:
            page.delete()
            lost = f" {REPLACES_EDIT}" if edited else ""
            merger.changes.append(f"The page {page.path} is removed.{lost}")
        else:
            merger.kept.append(
                f"The page {page.path} has left the folder, and stays as edited in the console."
            )


def _page(challenge: Challenge, path: str, text: str, merger: Merger) -> None:
    file = PurePosixPath(path)
    name = (file.parent.name or file.stem) if file.stem.lower() == "readme" else file.stem
    page = challenge.pages.filter(path=path).first()
    if page is None:
        page = Page(challenge=challenge, path=path, slug=free_slug(challenge, name))
        merger.changes.append(f"New public page: {path}.")
    title, body = split_title(text)
    title = title or name.replace("_", " ").replace("-", " ").capitalize()
    merger.merge(page, f"Page {path}", {"title": title[:200], "text": body}, new=page.pk is None)
    page.save()


def _pictures(challenge: Challenge, bundle: Bundle, merger: Merger) -> None:
    """Of the folder's, the site keeps those that are shown. Uploaded ones stay."""
    shown = Contents(challenge).linked_from()
    stored = {picture.path: picture for picture in challenge.pictures.all()}
    for path, picture in stored.items():
        as_loaded = picture.loaded == picture.sha256
        if as_loaded and (path not in shown or path in bundle.website.refused):
            picture.delete()
            merger.changes.append(f"The picture {path} is removed.")
    for incoming in bundle.pictures:
        if incoming.path in shown:
            _picture(challenge, incoming, stored.get(incoming.path), merger)


def _picture(challenge: Challenge, incoming: Picture, old: Picture | None, merger: Merger) -> None:
    path = incoming.path
    values = {"loaded": incoming.sha256}
    if old is None or old.loaded == old.sha256 or merger.overwrite:
        values |= {name: getattr(incoming, name) for name in ("stored", "size", "sha256", "ending")}
        if old is None:
            merger.changes.append(f"New public picture: {path}.")
        elif old.sha256 != incoming.sha256:
            lost = f" {REPLACES_EDIT}" if old.loaded != old.sha256 else ""
            merger.changes.append(f"The picture {path} changed.{lost}")
    elif incoming.sha256 not in (old.loaded, old.sha256):
        merger.kept.append(f"The picture {path} stays as uploaded in the console.")
    challenge.pictures.update_or_create(path=path, defaults=values)
