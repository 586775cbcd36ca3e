"""The manual, as the site shows it: the very files of docs/."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.urls import reverse

from affectboard_scoring.challenge.included import included_folder

from ..runtime.markdown import Rendered, render, split_title

FOLDER = included_folder("docs")
# Every page stands in one guide, and a guide begins with the page to read first.
GUIDES = {
    "For participants": "participants scoring sending-code rules metrics library api glossary",
    "For organizers": (
        "tutorial organizers starting-a-challenge prepare challenge-folder layouts own-scorer "
        "taking-code website questions papers data-at-a-glance ending-a-challenge"
    ),
    "Baselines": "baselines audio-baselines text-baselines general-baselines",
    "For operators": "deployment operating backups sandbox large-files long-jobs",
    "For developers": "extending adding-a-system architecture figures",
}


@dataclass(frozen=True)
class ManualPage:
    name: str
    title: str
    text: str

    @property
    def address(self) -> str:
        return address_of(self.name)

    @property
    def rendered(self) -> Rendered:
        return render(self.text, _Links())


@cache
def guides() -> dict[str, list[ManualPage]]:
    return {title: [_read(name) for name in names.split()] for title, names in GUIDES.items()}


@cache
def pages() -> dict[str, ManualPage]:
    return {page.name: page for guide in guides().values() for page in guide}


@cache
def pictures() -> dict[str, Path]:
    return {path.name: path for path in (FOLDER / "images").glob("*.png")}


def address_of(section: str) -> str:
    """A section is a page's name, perhaps with an anchor, as in `rules#attempts`."""
    name, mark, anchor = section.partition("#")
    return reverse("manual_page", args=[name]) + mark + anchor


def _read(name: str) -> ManualPage:
    return ManualPage(name, *split_title((FOLDER / f"{name}.md").read_text(encoding="utf-8")))


@dataclass(frozen=True)
class _Links:
    def address(self, link: str) -> str | None:
        """The site does not serve the source code, so a link to that keeps only its words."""
        if link.startswith(("https://", "#")):
            return link
        file, mark, anchor = link.partition("#")
        name = file.removesuffix(".md")
        return address_of(name + mark + anchor) if name in pages() else None

    def picture(self, link: str) -> str | None:
        name = link.removeprefix("images/")
        return reverse("manual_picture", args=[name]) if name in pictures() else None
