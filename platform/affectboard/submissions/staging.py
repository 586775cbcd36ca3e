"""Keep a checked file until its sender confirms, so that it is uploaded only once."""

import io
import uuid
from datetime import datetime, timedelta
from typing import Any, cast

from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from ..challenges.models import Phase, Track
from ..participation.ledger import Ledger
from ..participation.teams import require_team
from ..runtime import storage
from ..runtime.errors import Conflict, Unavailable
from ..runtime.sweeps import tidying
from ..runtime.text import clean_line
from .answers import Answers
from .archives import Archive
from .intake import Sent, Upload, file_name, submit
from .models import CheckedFile

KEPT_FOR = timedelta(days=1)
TIME_TO_CONFIRM = timedelta(minutes=10)
_MOST_PER_PERSON = 10


def stage(upload: Upload | Archive, phase: Phase) -> CheckedFile:
    checked = upload.user.checked_files.create(
        track=upload.track if isinstance(upload, Upload) else None,
        phase=phase,
        created_at=upload.received_at,
        file_name=file_name(upload.name),
        description=clean_line(upload.description, "description", 500, required=False),
        stored=storage.put(storage.WAITING + uuid.uuid4().hex, upload.file),
    )
    discard(upload.user.checked_files.order_by("-pk")[_MOST_PER_PERSON:])
    return checked


def confirm(checked: CheckedFile, received_at: datetime, answers: Answers | None = None) -> Sent:
    """The checked file stays for a while, so that a second click finds its repeat."""
    return submit(reopen(checked, received_at, answers).for_track(cast(Track, checked.track)))


def reopen(checked: CheckedFile, received_at: datetime, answers: Answers | None = None) -> Archive:
    """The upload again, with the time that counts if it is confirmed at `received_at`."""
    challenge = checked.phase.challenge
    team = require_team(checked.user, challenge)
    other_teams = checked.user.memberships.filter(challenge=challenge).exclude(team=team)
    if other_teams.filter(left_at__gt=checked.created_at).exists():
        raise Conflict(
            f"You have joined “{team.name}” since this file was checked, so nothing was spent. "
            "To send it for that team, upload it again."
        )
    deadline = Ledger(team).deadline(checked.phase)
    if deadline and deadline < received_at <= checked.created_at + TIME_TO_CONFIRM:
        received_at = checked.created_at  # the end of the upload decides, not the click after it
    try:
        data = storage.read(checked.stored)
    except OSError as error:
        raise Unavailable(
            "The checked file cannot be read. Nothing was spent; upload it again."
        ) from error
    return Archive(
        checked.user,
        challenge,
        io.BytesIO(data),
        checked.file_name,
        len(data),
        received_at,
        checked.phase.slug,
        checked.description,
        answers or {},
    )


def discard(files: QuerySet[CheckedFile]) -> None:
    for checked in files:
        checked.delete()
        storage.discard(checked.stored)


@receiver(tidying)
def _discard_expired(**_: Any) -> None:
    discard(CheckedFile.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))
