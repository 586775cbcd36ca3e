"""Give a demo's folder pages, pictures and a front page."""

import shutil
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import tomli_w
from PIL import Image, ImageColor, ImageDraw

from affectboard_scoring.challenge.included import FIXTURES
from affectboard_scoring.contract.arrays import Floats

_LINKS = """
Read [how to take part](pages/taking-part.md) and [how entries are scored](pages/scoring.md).
The organizers and dates on this page are examples.
"""
_DAYS_AWAY = {"The data is released": -14, "Question hour": 12, "Workshop": 75}


def add_website(folder: Path, summary: str, colours: tuple[str, str]) -> Path:
    """The banner runs from the first colour to the second."""
    shutil.copytree(FIXTURES / "demo/website", folder, dirs_exist_ok=True)
    _banner(*colours).save(folder / "pictures/banner.jpg", quality=90)
    _agreement().save(folder / "pictures/agreement.png")
    with (folder / "README.md").open("a") as description:
        description.write(_LINKS)
    definition = tomllib.loads((folder / "challenge.toml").read_text())
    today = datetime.now(UTC).date()
    definition["website"] = {
        "summary": summary,
        "pages": ["pages/taking-part.md", "pages/scoring.md"],
        "logo": "pictures/logo.svg",
        "banner": "pictures/banner.jpg",
        "organizers": [
            {"name": "Demo organizer", "affiliation": "An example university"},
            {"name": "Demo data chair", "affiliation": "An example institute"},
        ],
        "contact": "organizer@example.org",
        "dates": [
            {"title": title, "day": today + timedelta(days)} for title, days in _DAYS_AWAY.items()
        ],
        "citation": f"@misc{{{definition['slug']},\n  title = {{{definition['title']}}},\n"
        f"  note = {{An example, with synthetic data}},\n  year = {today.year}\n}}",
    }
    (folder / "challenge.toml").write_text(tomli_w.dumps(definition))
    return folder


def _draw(image: Image.Image, curve: Floats, colour: str, width: int) -> None:
    """From edge to edge, with 0 in the middle and 1 at the top."""
    x = np.linspace(0, image.width, len(curve))
    points = np.column_stack([x, (1 - curve) * image.height / 2])
    ImageDraw.Draw(image, "RGBA").line(points.ravel().tolist(), colour, width)


def _banner(first: str, second: str) -> Image.Image:
    ends = Image.new("RGB", (2, 1), first)
    ends.putpixel((1, 0), ImageColor.getrgb(second))
    image = ends.resize((3200, 640), Image.Resampling.BICUBIC)
    time = np.linspace(0, 1, 500)
    loudness = 0.1 + 0.75 * np.sin(np.pi * time) ** 2 * (0.65 + 0.35 * np.cos(17 * time))
    for shift in np.linspace(0, 1, 22):
        wave = loudness * (1 - 0.5 * shift) * np.sin(38 * time + 3.5 * shift)
        _draw(image, wave, f"#ffffff{int(200 - 160 * shift):02x}", 3)
    return image.reduce(2)  # which smooths the lines


def _agreement() -> Image.Image:
    image = Image.new("RGB", (2160, 600), "#f4f7fb")
    time = np.linspace(0, 1, 500)
    labels = np.sin(4 * np.pi * time) + 0.5 * np.sin(10 * np.pi * time)
    _draw(image, 0.5 * labels, "#1f5fa8", 8)
    _draw(image, 0.5 * (labels / 2 + labels.std()), "#e07b1a", 8)
    return image.reduce(3)
