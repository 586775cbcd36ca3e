from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from msgspec import structs
from ninja import File, Form, Router, UploadedFile

from ..challenges.access import (
    Viewer,
    current_phase,
    find_challenge,
    find_track,
    organized_challenge,
    visible_challenges,
)
from ..challenges.models import Challenge, Track
from ..challenges.releases import Release, files_for
from ..challenges.specs import StoredTrack
from ..participation import licences
from ..training.handouts import Handouts
from ..training.models import BaselineRun
from ..training.runs import find_run
from ..web import licensed_files
from ..web.downloads import attachment
from ..web.errands import run_errand
from ..web.exports import paper_pack_order, table_order
from ..web.licensed_files import send_baseline_file
from ..web.signed_in import SignedInRequest
from . import schemas
from .auth import ANYONE
from .schemas import ERRORS

router = Router(tags=["Challenges and data"])
FILE = {200: None, 206: None, 416: None, **ERRORS}


@router.get("/challenges", auth=ANYONE, response={200: list[schemas.ChallengeBrief], **ERRORS})
def list_challenges(request: HttpRequest) -> Any:
    """The challenges on this site."""
    return visible_challenges(request.user)


@router.get("/challenges/{slug:slug}", auth=ANYONE, response={200: schemas.Challenge, **ERRORS})
def get_challenge(request: HttpRequest, slug: str) -> Any:
    """A challenge with its tracks, phases and announcements."""
    challenge = find_challenge(request.user, slug)
    phases = list(challenge.phases.all())
    specs = challenge.labels.specs if challenge.labels else {}
    return vars(challenge) | {
        "current_phase": current_phase(phases).slug,
        "tracks": [_track(track, specs[track.slug]) for track in challenge.tracks.all()],
        "phases": phases,
        "announcements": challenge.announcements.select_related("track")[:20],
    }


def _track(track: Track, spec: StoredTrack) -> dict[str, Any]:
    return vars(track) | structs.asdict(spec) | {"metrics": [one.name for one in spec.metrics]}


def _licence(viewer: Viewer, challenge: Challenge) -> dict[str, Any]:
    licence = licences.current_licence(challenge)
    admission = licences.admission_of(viewer, challenge)
    reason = admission.signature.reason if admission.signature else ""
    return {
        "version": licence.number,
        "text": licence.text,
        "mode": challenge.licence_mode,
        "standing": admission.state,
        "reason": reason,
    }


@router.get(
    "/challenges/{slug:slug}/licence", auth=ANYONE, response={200: schemas.Licence, **ERRORS}
)
def get_licence(request: HttpRequest, slug: str) -> Any:
    """The licence, and your `standing`.

    That is unsigned, pending, admitted, outdated, refused or revoked.
    """
    return _licence(request.user, find_challenge(request.user, slug))


@router.post("/challenges/{slug:slug}/signature", response={200: schemas.Licence, **ERRORS})
def sign_licence(
    request: SignedInRequest,
    slug: str,
    version: Form[int],
    name: Form[str],
    affiliation: Form[str],
    document: File[UploadedFile] = None,  # type: ignore[assignment]
) -> Any:
    """Sign the version that you have read.

    In the mode `countersigned`, add the PDF as `document`.
    """
    challenge = find_challenge(request.user, slug)
    licences.sign(request.user, challenge, version, name, affiliation, document)
    return _licence(request.user, challenge)


@router.get("/challenges/{slug:slug}/signature", response={200: None, **ERRORS})
def get_signature(request: SignedInRequest, slug: str) -> HttpResponse:
    """A copy of what you signed, as text."""
    signature = licences.admission_of(request.user, find_challenge(request.user, slug)).signature
    if signature is None:
        raise Http404
    return attachment(
        licences.signed_copy(signature), f"{slug}-signed-licence.txt", "text/plain; charset=utf-8"
    )


def _url(request: HttpRequest, name: str, /, **path: object) -> str:
    return request.build_absolute_uri(reverse(f"api:{name}", kwargs=path))


@router.get("/challenges/{slug:slug}/files", response={200: schemas.DataFiles, **ERRORS})
def list_files(request: SignedInRequest, slug: str) -> Any:
    """The archives of the participants' copy.

    Unpacked into one place, they make one challenge folder. Those under `waiting` are not
    released to participants yet.
    """
    challenge = find_challenge(request.user, slug)
    licences.require_data_access(request.user, challenge)
    files, waiting = files_for(request.user, challenge)
    return {
        "files": [
            vars(file) | {"url": _url(request, "get_file", slug=slug, name=file.name)}
            for file in files
        ],
        "waiting": [_waiting(release.file.name, release) for release in waiting],
    }


def _waiting(name: str, release: Release) -> dict[str, Any]:
    return {"name": name, "phase": release.phase and release.phase.slug, "when": release.when}


@router.get("/challenges/{slug:slug}/files/{file:name}", response=FILE)
def get_file(request: SignedInRequest, slug: str, name: str) -> HttpResponseBase:
    """Download an archive. `Range` resumes it; the ETag is its SHA-256."""
    return licensed_files.send_data_file(
        request, request.user, find_challenge(request.user, slug), name
    )


@router.get("/challenges/{slug:slug}/tracks/{slug:track}/template", response={200: None, **ERRORS})
def get_template(request: SignedInRequest, slug: str, track: str, phase: str = "") -> HttpResponse:
    """A CSV with every id, to fill in."""
    return licensed_files.send_template(
        request.user, find_track(find_challenge(request.user, slug), track), phase
    )


@router.get("/challenges/{slug:slug}/baselines", response={200: list[schemas.Baseline], **ERRORS})
def list_baselines(request: SignedInRequest, slug: str) -> Any:
    """The baselines, with their features, weights and validation predictions."""
    challenge = find_challenge(request.user, slug)
    licences.require_data_access(request.user, challenge)
    runs = BaselineRun.objects.filter(track__challenge=challenge, current=True)
    return [
        _baseline(request, run) for run in runs.select_related("track__challenge").order_by("pk")
    ]


def _baseline(request: SignedInRequest, run: BaselineRun) -> dict[str, Any]:
    handouts = Handouts(run, request.user)
    place = {"slug": run.track.challenge.slug, "id": run.pk}
    return {
        "system": run.system,
        "track": run.track.slug,
        "command": run.record["command"],
        "files": [
            file | {"name": name, "url": _url(request, "get_baseline_file", **place, name=name)}
            for name, file in handouts.files.items()
        ],
        "waiting": [_waiting(name, release) for name, release in handouts.waiting.items()],
    }


@router.get("/challenges/{slug:slug}/baselines/{int:id}/files/{file:name}", response=FILE)
def get_baseline_file(request: SignedInRequest, slug: str, id: int, name: str) -> HttpResponseBase:
    """Download one of a baseline's files."""
    return send_baseline_file(request, find_run(request.user, slug, id), name)


@router.get(
    "/challenges/{slug:slug}/exports/{slug:name}",
    response={200: None, **ERRORS},
    tags=["For organizers"],
)
def get_export(request: SignedInRequest, slug: str, name: str) -> HttpResponseBase:
    """A CSV: signatures, teams, submissions, leaderboards, attempts, rulings, downloads or log."""
    order = table_order(organized_challenge(request.user, slug), name)
    return run_errand(request, order, wait=True)


@router.get(
    "/challenges/{slug:slug}/phases/{slug:phase}/paper",
    response={200: None, **ERRORS},
    tags=["For organizers"],
)
def get_paper_pack(
    request: SignedInRequest, slug: str, phase: str, fused: int = 10, predictions: bool = True
) -> HttpResponseBase:
    """The zip of tables and figures for the summary paper.

    Its late fusion takes up to `fused` entries. With `predictions=false` it leaves out the files
    of the entries that count.
    """
    order = paper_pack_order(organized_challenge(request.user, slug), phase, fused, predictions)
    return run_errand(request, order, wait=True)
