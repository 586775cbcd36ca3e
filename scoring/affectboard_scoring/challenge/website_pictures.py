"""Tell pictures from other files, by their content."""

from typing import IO
from xml.etree import ElementTree

from PIL import Image

LARGEST_PICTURE_MB = 20
# Many phones save JPEG files that Pillow calls MPO.
_ENDINGS = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "GIF": "gif", "WEBP": "webp"}


class NoPicture(Exception):
    """Its words follow the file's name."""


def picture_ending(file: IO[bytes], size: int) -> str:
    """The one that suits its content. Raises `NoPicture`."""
    if size > LARGEST_PICTURE_MB * 1_000_000:
        raise NoPicture(f"is larger than the limit of {LARGEST_PICTURE_MB} MB")
    try:
        with Image.open(file, formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
            image.verify()
            return _ENDINGS[image.format or ""]
    except Image.DecompressionBombError:
        raise NoPicture("has more pixels than a browser can show") from None
    except (OSError, SyntaxError, ValueError):
        if _is_svg(file):
            return "svg"
    raise NoPicture("is not a PNG, JPEG, GIF, WebP or SVG picture, or is damaged")


def _is_svg(file: IO[bytes]) -> bool:
    file.seek(0)
    try:
        _, root = next(ElementTree.iterparse(file, events=["start"]))
    except (ElementTree.ParseError, LookupError, ValueError):
        return False
    return bool(root.tag == "{http://www.w3.org/2000/svg}svg")
