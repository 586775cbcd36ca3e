"""Send a file: resumable, and in constant memory."""

import re
from typing import IO

from django.http import (
    FileResponse,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    StreamingHttpResponse,
)
from django.utils.http import content_disposition_header

from ..runtime import storage
from ..runtime.errors import Unavailable
from ..runtime.sizes import PIECE
from ..runtime.zipping import Members, zip_pieces
from .replies import is_api

LINKED_FROM_MB = 50
LINK_SECONDS = 600  # to begin in. A download that has begun may take as long as it needs

CSV = "text/csv; charset=utf-8"


def _saved_as(name: str) -> dict[str, str | None]:
    return {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }


def attachment(content: str | bytes, name: str, content_type: str = CSV) -> HttpResponse:
    return HttpResponse(content, content_type=content_type, headers=_saved_as(name))


def send_zip(members: Members, name: str) -> StreamingHttpResponse:
    """It is made as it is sent."""
    pieces = zip_pieces(members.items())
    return StreamingHttpResponse(pieces, content_type="application/zip", headers=_saved_as(name))


class _FilePart:
    """The next bytes of a file. One on this machine is sent by the kernel, through `fileno`."""

    def __init__(self, file: IO[bytes], length: int) -> None:
        self._file, self._left = file, length
        self.fileno = file.fileno
        self.close = file.close

    def read(self, size: int) -> bytes:
        piece = self._file.read(min(self._left, size))
        self._left -= len(piece)
        return piece


def requested_range(request: HttpRequest, size: int, etag: str) -> range | None:
    """The one range of bytes asked for. Other forms of the header may be ignored, says RFC 9110."""
    match = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("Range", ""))
    if not match or not any(match.groups()) or request.headers.get("If-Range", etag) != etag:
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)


def _link_for(request: HttpRequest, stored: str, name: str, size: int) -> str | None:
    """A program must ask for one, since not all follow a redirect, or drop their token at it."""
    follows = not is_api(request) or "signed-link" in request.headers.get("Prefer", "")
    if request.method != "GET" or not follows or size < LINKED_FROM_MB * 1_000_000:
        return None
    return storage.signed_link(stored, content_disposition_header(True, name) or "", LINK_SECONDS)


def send_stored(
    request: HttpRequest,
    stored: str,
    name: str,
    size: int,
    sha256: str = "",
    start: int = 0,
    content_type: str = "application/octet-stream",
    resumable: bool = True,
) -> HttpResponseBase:
    """With `start`, the file is a member of the stored archive, and begins at that byte."""
    etag = f'"{sha256 or size}-{start}"' if start else f'"{sha256 or size}"'
    asked = requested_range(request, size, etag) if resumable else None
    if asked is not None and not asked:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    part = asked or range(size)
    try:
        if not start and (link := _link_for(request, stored, name, size)):
            return HttpResponseRedirect(link, headers={"Cache-Control": "private, no-store"})
        file = storage.stream(stored, start + part.start, len(part))
    except OSError as error:
        raise Unavailable("The file cannot be read just now. Try again in a minute.") from error
    response = FileResponse(_FilePart(file, len(part)), content_type=content_type)
    response.block_size = PIECE
    response["Content-Disposition"] = content_disposition_header(True, name)
    response["Content-Length"] = len(part)
    if resumable:
        response["Accept-Ranges"] = "bytes"
        response["ETag"] = etag
    response["Cache-Control"] = "private, no-cache"
    if asked:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return response
