"""Hand out licensed files. Every request has its signature checked, and is logged."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404

from affectboard_scoring.scorer.predictions import template

from ..accounts.models import User
from ..challenges.access import is_organizer, phase_for
from ..challenges.models import Challenge, DataFile, LabelVersion, Track
from ..challenges.releases import require_released
from ..challenges.seals import require_files
from ..challenges.stored import manifest_for
from ..participation.licences import require_data_access
from ..training.handouts import Handouts
from ..training.models import BaselineRun
from .downloads import attachment, send_stored
from .signed_in import SignedInRequest


def log_download(
    request: HttpRequest, user: User, challenge: Challenge, name: str, sha256: str
) -> None:
    """Refuses whoever may not have the data."""
    require_data_access(user, challenge)
    challenge.downloads.create(
        user=user, name=name[:200], sha256=sha256, byte_range=request.headers.get("Range", "")[:50]
    )


def send_licensed(
    request: HttpRequest,
    user: User,
    challenge: Challenge,
    stored: str,
    name: str,
    size: int,
    sha256: str,
) -> HttpResponseBase:
    log_download(request, user, challenge, name, sha256)
    return send_stored(request, stored, name, size, sha256)


def send_data_file(
    request: HttpRequest, user: User, challenge: Challenge, name: str
) -> HttpResponseBase:
    file = get_object_or_404(DataFile, labels=challenge.labels_id, name=name)
    require_data_access(user, challenge)
    require_released(file, user, challenge)
    return send_licensed(request, user, challenge, file.stored, file.name, file.size, file.sha256)


def send_template(user: User, track: Track, phase_slug: str) -> HttpResponse:
    """It lists the items, which are part of the licensed data."""
    challenge = track.challenge
    require_data_access(user, challenge)
    phase = phase_for(track, phase_slug)
    if not is_organizer(user, challenge):
        require_files(phase)
    manifest = manifest_for(LabelVersion.objects.get(pk=challenge.labels_id or 0), track, phase)
    return attachment(template(manifest), f"{challenge.slug}-{track.slug}-{phase.split}.csv")


def send_baseline_file(request: SignedInRequest, run: BaselineRun, name: str) -> HttpResponseBase:
    require_data_access(request.user, run.track.challenge)
    file = Handouts(run, request.user).require(name)
    saved_as = f"{run.system}-{run.track.slug}-{name.removeprefix(run.system + '-')}"
    return send_licensed(
        request,
        request.user,
        run.track.challenge,
        file["stored"],
        saved_as,
        file["size"],
        file["sha256"],
    )
