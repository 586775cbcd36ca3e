"""What a request can work through in about a second, and so needs no errand."""

from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet, Sum

from ..challenges.models import Challenge, DataFile
from ..participation.models import Signature
from ..submissions.models import Submission

FEW_BYTES = 1_000_000
FEW_ROWS = 2_000
FEW_TRACKS = 10


def has_few_rows(challenge: Challenge) -> bool:
    tables: list[QuerySet[Any]] = [
        Submission.objects.filter(phase__challenge=challenge),
        Signature.objects.filter(licence__challenge=challenge),
        challenge.downloads.all(),
        challenge.log.all(),
    ]
    return not any(rows.order_by()[FEW_ROWS:].exists() for rows in tables)


def has_little_data(challenge: Challenge) -> bool:
    size = DataFile.objects.filter(labels=challenge.labels_id or 0).aggregate(all=Sum("size"))
    return (size["all"] or 0) <= FEW_BYTES and challenge.tracks.count() <= FEW_TRACKS


def is_small_file(stored: str) -> bool:
    try:
        return default_storage.size(stored) <= FEW_BYTES
    except OSError:
        return False  # an errand waits out an outage


def is_small(challenge: Challenge | None, sent_bytes: int = 0) -> bool:
    """Of a challenge with a file that was sent for it. None is one that does not exist yet."""
    if sent_bytes > FEW_BYTES:
        return False
    return challenge is None or (has_little_data(challenge) and has_few_rows(challenge))
