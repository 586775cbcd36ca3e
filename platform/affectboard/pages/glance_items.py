"""Play or read a training item of the map. It is licensed data, so every request is logged."""

from pathlib import PurePosixPath

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.views.decorators.http import require_safe

from affectboard_scoring import Refusal
from affectboard_scoring.tables.text import decode

from ..challenges.access import find_challenge
from ..challenges.models import Challenge, DataFile
from ..glance.facts import Member
from ..glance.reading import find_item, released_files
from ..participation.licences import require_data_access
from ..runtime import storage
from ..runtime.errors import Denied, Missing, Unavailable
from ..web.challenge_pages import challenge_page
from ..web.downloads import send_stored
from ..web.licensed_files import log_download
from ..web.signed_in import SignedInRequest

_LONGEST_TRANSCRIPT = 200_000  # bytes; a longer one is only offered as a file
# Any other file is sent as plain bytes, so that a browser never runs one as a page.
_TYPES = {
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".mp4": "video/mp4",
    ".webm": "video/webm",
}


def _released(request: SignedInRequest, challenge: Challenge) -> dict[str, DataFile]:
    """The downloads that items may come from. The first holds the labels."""
    require_data_access(request.user, challenge)
    files = released_files(challenge, challenge.labels_id or 0)
    if DataFile.objects.filter(labels=challenge.labels_id or 0).first() not in files.values():
        raise Denied("The labels are not released yet.")
    return files


@require_safe
@login_required
def item(request: SignedInRequest, slug: str, pk: int, number: int) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    files = _released(request, challenge)
    track, found = find_item(challenge, pk, number)
    media = {name: one for name, one in found.media.items() if one.archive in files}
    transcript = media.get("transcripts")
    text = _text(files[transcript.archive], transcript) if transcript else ""
    labels = next(iter(files.values()))
    log_download(request, request.user, challenge, f"{labels.name}: {found.id}", labels.sha256)
    response = challenge_page(
        request,
        challenge,
        "glance/item.html",
        track=track,
        pk=pk,
        number=number,
        item=found,
        media=media,
        transcript=text,
        waiting=[name for name in found.media if name not in media],
    )
    response["Cache-Control"] = "private, no-store"
    return response


def _text(archive: DataFile, member: Member) -> str:
    if member.size > _LONGEST_TRANSCRIPT:
        return ""
    try:
        with storage.stream(archive.stored, member.start, member.size) as file:
            return decode(file.read(member.size))
    except Refusal:  # it is no text
        return ""
    except OSError as error:
        raise Unavailable("The file cannot be read just now. Try again in a minute.") from error


@require_safe
@login_required
def item_file(
    request: SignedInRequest, slug: str, pk: int, number: int, media: str
) -> HttpResponseBase:
    challenge = find_challenge(request.user, slug)
    files = _released(request, challenge)
    member = find_item(challenge, pk, number)[1].media.get(media)
    if member is None:
        raise Missing("That item has no such file.")
    if member.archive not in files:
        raise Denied(f"{member.archive} is not released yet.")
    archive = files[member.archive]
    log_download(request, request.user, challenge, f"{archive.name}: {member.name}", archive.sha256)
    content_type = _TYPES.get(PurePosixPath(member.name).suffix.lower(), "application/octet-stream")
    return send_stored(
        request,
        archive.stored,
        member.name,
        member.size,
        archive.sha256,
        start=member.start,
        content_type=content_type,
    )
