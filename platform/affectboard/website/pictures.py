"""Add or remove a picture in the console."""

import hashlib
from pathlib import PurePosixPath

from django.core.files.uploadedfile import UploadedFile
from django.utils.text import slugify

from affectboard_scoring.challenge.website_files import MOST_PICTURES
from affectboard_scoring.challenge.website_pictures import NoPicture, picture_ending

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.models import Challenge
from ..runtime import storage
from ..runtime.errors import Conflict, Invalid, Missing
from .contents import Contents

FOLDER = "pictures"
CONTENT_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}


def add_picture(
    organizer: User, challenge: Challenge, file: "UploadedFile[bytes]"
) -> tuple[str, bool]:
    """Returns its path, and whether it is new. It replaces one of the same name."""
    try:
        ending = picture_ending(file, file.size or 0)
    except NoPicture as reason:
        raise Invalid(f"{file.name} {reason}.") from None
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
