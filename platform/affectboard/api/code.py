from typing import Any

from django.http import HttpRequest, HttpResponseBase
from ninja import File, Form, Router, Status, UploadedFile

from ..challenges.access import find_challenge, find_track
from ..participation.teams import require_team
from ..programs import reading, sending, turns, zips
from ..runtime.errors import Invalid
from ..transfers import receiving
from ..web.downloads import send_stored
from ..web.forms import received_at
from ..web.signed_in import SignedInRequest
from ..web.waiting import wait_while
from . import schemas
from .auth import ANYONE
from .code_schemas import Code, NewRun, NewTrial, Sandbox, Trial, Zips
from .schemas import ERRORS
from .submissions import TRACK, Wait, described_as_sent

router = Router(tags=["Code"])
ZIPS = "/challenges/{slug:slug}/code"


@router.get(ZIPS, response={200: Zips, **ERRORS})
def list_code(request: SignedInRequest, slug: str) -> Any:
    """Your team's zips, newest first. `used`, `quota` and `largest` are in bytes."""
    team = require_team(request.user, find_challenge(request.user, slug))
    return {"code": list(team.zips.all()), **zips.usage(team)._asdict()}


@router.post(ZIPS, response={200: Code, 201: Code, **ERRORS})
def upload_code(
    request: SignedInRequest,
    slug: str,
    transfer: Form[int | None] = None,
    file: File[UploadedFile | None] = None,
) -> Any:
    """Hand in a zip, for free: 201, or 200 if your team has it already.

    Give a small one as `file`. A large one goes first as a transfer with the purpose `code`.
    """
    arrived = received_at(request)
    user, challenge = request.user, find_challenge(request.user, slug)
    if transfer is not None and not file:
        whole = receiving.finished(user, zips.CODE_ZIP, challenge, transfer)
    elif file and transfer is None:
        name = file.name or "code.zip"
        whole = receiving.receive_whole(user, zips.CODE_ZIP, challenge, {}, name, file, arrived)
    else:
        raise Invalid("Give either file or transfer.")
    code, new = zips.receive(user, whole, arrived)
    return Status(201 if new else 200, code)


@router.get(f"{ZIPS}/{{int:id}}/file", response={200: None, 206: None, 416: None, **ERRORS})
def get_code_file(request: SignedInRequest, slug: str, id: int) -> HttpResponseBase:
    """The zip as it was sent, for its team and the organizers."""
    code = zips.readable_code(request.user, find_challenge(request.user, slug), id)
    return send_stored(request, code.stored, code.file_name, code.size)


@router.delete(f"{ZIPS}/{{int:id}}", response={200: schemas.Done, **ERRORS})
def delete_code(request: SignedInRequest, slug: str, id: int) -> Any:
    """Delete a zip that no submission uses, with its trials."""
    zips.delete(zips.own_code(request.user, find_challenge(request.user, slug), id))
    return {"detail": "The zip is deleted."}


@router.get(f"{TRACK}/sandbox", auth=ANYONE, response={200: Sandbox, **ERRORS})
def get_sandbox(request: HttpRequest, slug: str, track: str) -> Any:
    """The image and the limits with which code runs on this track."""
    return reading.allowance(find_track(find_challenge(request.user, slug), track))


@router.post(f"{TRACK}/trials", response={200: Trial, 201: Trial, **ERRORS})
def create_trial(request: SignedInRequest, slug: str, track: str, body: NewTrial) -> Any:
    """Run a zip on a few items, for free: 201, or 200 while the same trial is unfinished."""
    challenge = find_challenge(request.user, slug)
    code = zips.own_code(request.user, challenge, body.code)
    trial, new = sending.try_code(request.user, code, find_track(challenge, track), body.phase)
    return Status(201 if new else 200, reading.details_of(trial))


@router.get("/challenges/{slug:slug}/trials/{int:id}", response={200: Trial, **ERRORS})
def get_trial(request: SignedInRequest, slug: str, id: int, wait: Wait = 0) -> Any:
    """`status` is queued or running, and then passed, crashed, out of time, out of memory,
    invalid output, or failed by a fault of the site's.

    `place` is 1 for the next in the queue. While it runs, `log` holds the latest lines. With
    `wait`, the reply comes as soon as it has ended, or else after that many seconds.
    """
    challenge = find_challenge(request.user, slug)
    trial = reading.find_trial(request.user, challenge, id)
    if not (wait and trial.unfinished):
        return trial
    wait_while(request, turns.unfinished().filter(pk=id), wait)
    return reading.find_trial(request.user, challenge, id)


@router.post(f"{TRACK}/runs", response={200: schemas.Submission, 201: schemas.Submission, **ERRORS})
def submit_code(request: SignedInRequest, slug: str, track: str, body: NewRun) -> Any:
    """Spend an attempt on a zip: 201, or 200 with the earlier submission of the same zip.

    The attempt stays spent if the program fails. A zip whose upload ended before the deadline is
    on time for ten minutes.
    """
    challenge = find_challenge(request.user, slug)
    code = zips.own_code(request.user, challenge, body.code)
    sent = sending.submit_code(
        request.user, code, find_track(challenge, track), body.phase, body.description, body.answers
    )
    return Status(201 if sent.new else 200, described_as_sent([sent])[0])
