"""Send a file: resumable, in constant memory, and never with every web thread at once."""

import re
import threading
from collections.abc import Iterator
from typing import IO

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from . import storage
from .errors import Unavailable

_PIECE = 1 << 18
_LARGE = 8_000_000
_large_downloads = threading.Semaphore(max(settings.WEB_THREADS * 3 // 4, 1))


def attachment(
    content: str | bytes, name: str, content_type: str = "text/csv; charset=utf-8"
) -> HttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(content, content_type=content_type, headers=headers)


class _Pieces:
    """Django calls `close` when the reply ends, however it ends."""

    def __init__(self, file: IO[bytes], length: int, slot: threading.Semaphore | None) -> None:
        self._file, self._left, self._slot = file, length, slot

    def __iter__(self) -> Iterator[bytes]:
        if self._slot and not connection.in_atomic_block:
            connection.close()  # hours may pass before this thread needs the database again
        while self._left and (piece := self._file.read(min(self._left, _PIECE))):
            self._left -= len(piece)
            yield piece

    def close(self) -> None:
        self._file.close()
        if self._slot:
            self._slot.release()
            self._slot = None


def requested_range(request: HttpRequest, size: int, etag: str) -> range | None:
    """The one range of bytes asked for. Other forms of the header may be ignored, says RFC 9110."""
    match = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("Range", ""))
    if not match or not any(match.groups()) or request.headers.get("If-Range", etag) != etag:
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)


def send_stored(
    request: HttpRequest, stored: str, name: str, size: int, sha256: str = ""
) -> HttpResponseBase:
    etag = f'"{sha256 or size}"'
    asked = requested_range(request, size, etag)
    if asked is not None and not asked:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    part = asked or range(size)
    slot = _large_downloads if len(part) > _LARGE else None
    if slot and not slot.acquire(blocking=False):
        raise Unavailable("Many downloads are running. Try again in a minute.")
    try:
        file = storage.stream(stored, part.start)
    except OSError as error:
        if slot:
            slot.release()
        raise Unavailable("The file cannot be read just now. Try again in a minute.") from error
    response = StreamingHttpResponse(
        _Pieces(file, len(part), slot), content_type="application/octet-stream"
    )
    response["Content-Disposition"] = content_disposition_header(True, name)
    response["Content-Length"] = len(part)
    response["Accept-Ranges"], response["ETag"], response["Cache-Control"] = (
        "bytes",
        etag,
        "private, no-cache",
    )
    if asked:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return response
