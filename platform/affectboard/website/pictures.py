"""Tell pictures from other files, and add or remove one in the console."""

import hashlib
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree

from django.core.files.uploadedfile import UploadedFile
from django.utils.text import slugify
from PIL import Image

from affectboard_scoring.challenge.website_files import MOST_PICTURES

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.models import Challenge
from ..runtime import storage
from ..runtime.errors import Conflict, Invalid, Missing
from ..runtime.sizes import DOCUMENT_MB
from .contents import Contents

FOLDER = "pictures"
CONTENT_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}
# Many phones save JPEG files that Pillow calls MPO.
_ENDINGS = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "GIF": "gif", "WEBP": "webp"}


def picture_ending(file: IO[bytes], size: int) -> str:
    """By its content. A refusal's words follow the file's name."""
    if size > DOCUMENT_MB * 1_000_000:
        raise Invalid(f"is larger than the limit of {DOCUMENT_MB} MB")
    try:
        with Image.open(file, formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
            image.verify()
            return _ENDINGS[image.format or ""]
    except Image.DecompressionBombError:
        raise Invalid("has more pixels than a browser can show") from None
    except (OSError, SyntaxError, ValueError):
        if _is_svg(file):
            return "svg"
    raise Invalid("is not a whole PNG, JPEG, GIF, WebP or SVG picture")


def _is_svg(file: IO[bytes]) -> bool:
    file.seek(0)
    try:
        _, root = next(ElementTree.iterparse(file, events=["start"]))
    except (ElementTree.ParseError, LookupError, ValueError):
        return False
    return root.tag == "{http://www.w3.org/2000/svg}svg"


def add_picture(
    organizer: User, challenge: Challenge, file: "UploadedFile[bytes]"
) -> tuple[str, bool]:
    """Returns its path, and whether it is new. It replaces one of the same name."""
    try:
        ending = picture_ending(file, file.size or 0)
    except Invalid as invalid:
        raise Invalid(f"{file.name} {invalid}.") from None
    file.seek(0)
    content = file.read()
    sha256 = hashlib.sha256(content).hexdigest()
    stored = storage.put(f"challenges/{challenge.slug}/{FOLDER}/{sha256}", content)
    name = slugify(PurePosixPath(file.name or "").stem, allow_unicode=True)[:100] or "picture"
    path = f"{name}.{ending}"
    with locked(challenge):
        if challenge.pictures.exclude(path=path).count() >= MOST_PICTURES:
            raise Conflict(f"A challenge may have {MOST_PICTURES} pictures. Remove one first.")
        values = {"ending": ending, "stored": stored, "size": len(content), "sha256": sha256}
        _, new = challenge.pictures.update_or_create(path=path, defaults=values)
        log(challenge, organizer, "added a picture" if new else "replaced a picture", path)
    return path, new


def remove_picture(organizer: User, challenge: Challenge, pk: int) -> None:
    with locked(challenge):
        picture = challenge.pictures.filter(pk=pk).first()
        if picture is None:
            raise Missing("That picture has been removed already.")
        if place := Contents(challenge).linked_from().get(picture.path):
            raise Conflict(f"{picture.path} is used in {place}. Take it out there first.")
        picture.delete()
        log(challenge, organizer, "removed a picture", picture.path)
