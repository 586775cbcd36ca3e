from functools import partial
from typing import IO, Any, cast

from django.http import HttpResponse
from ninja import Router, Schema

from ..challenges.access import find_challenge
from ..challenges.models import Challenge
from ..runtime.errors import Conflict
from ..runtime.sizes import PART
from ..transfers import discarding, receiving
from ..transfers.purposes import purpose_named
from ..web.forms import received_at
from ..web.signed_in import SignedInRequest
from .auth import Token
from .schemas import ERRORS

router = Router(tags=["Large files"], auth=Token(or_session=True))
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class NewTransfer(Schema):
    purpose: str
    name: str
    size: int
    fingerprint: str = ""
    about: dict[str, str] = {}
    afresh: bool = False


class Transfer(Schema):
    id: int
    part_size: int
    parts: list[str | None]


def _begin(request: SignedInRequest, challenge: Challenge | None, file: NewTransfer) -> Any:
    given: dict[str, Any] = file.dict() | {"purpose": purpose_named(file.purpose)}
    transfer = receiving.begin(request.user, challenge=challenge, **given)
    return {"id": transfer.pk, "part_size": PART, "parts": receiving.held_parts(transfer)}


@router.post("/challenges/{slug:slug}/transfers", response={200: Transfer, **ERRORS})
def begin_transfer(request: SignedInRequest, slug: str, file: NewTransfer) -> Any:
    """Begin an upload in parts, or resume yours with the same name, size and fingerprint.

    `parts` has the SHA-256 of each part that has arrived, and null for the others.
    If one differs from your file's, ask again with `afresh`.
    """
    return _begin(request, find_challenge(request.user, slug), file)


@router.post("/transfers", response={200: Transfer, **ERRORS})
def begin_site_transfer(request: SignedInRequest, file: NewTransfer) -> Any:
    """The same for a file that belongs to no challenge yet."""
    return _begin(request, None, file)


@router.put(
    "/transfers/{int:id}/parts/{int:number}/{slug:sha256}",
    response={204: None, **ERRORS},
    openapi_extra={"requestBody": {"content": _BYTES, "required": True}},
)
def put_part(request: SignedInRequest, id: int, number: int, sha256: str) -> HttpResponse:
    """Send one part as the body. Parts count from 0, and may come in any order, or twice."""
    transfer = receiving.find(request.user, id)
    ended_at = partial(received_at, request)
    receiving.receive_part(transfer, number, sha256, cast(IO[bytes], request), ended_at)
    return HttpResponse(status=204)


@router.delete("/transfers/{int:id}", response={204: None, **ERRORS})
def discard_transfer(request: SignedInRequest, id: int) -> HttpResponse:
    """Give up an upload, and free its place."""
    transfer = receiving.find(request.user, id)
    if not discarding.discard(request.user.transfers.filter(pk=transfer.pk)):
        raise Conflict("That file has been handed in, so it stays.")
    return HttpResponse(status=204)
