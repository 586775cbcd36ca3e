"""Begin an upload, take its parts in any order, and hand it to whatever it was sent for."""

import hashlib
import json
import tempfile
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import IO, Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Count, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from ..accounts.models import User
from ..challenges.models import Challenge
from ..runtime import storage
from ..runtime.errors import Conflict, Denied, Invalid, Missing, TooLarge, Unavailable
from ..runtime.rates import Rate
from ..runtime.sizes import PART, PIECE
from ..runtime.text import clean_line
from .discarding import KEPT_FOR, discard, unused
from .models import Part, Transfer
from .purposes import About, Purpose

MOST_UNUSED = 3
BEGINNINGS = Rate("large uploads", 60, "hour")
_IDLE = timedelta(minutes=2)
_LEFT_FREE = 1_000_000_000
_GONE = (
    f"That upload is no longer here. The site keeps your {MOST_UNUSED} latest "
    f"for {KEPT_FOR.days} days. Send the file again."
)


class Damaged(Denied):
    status = 400
    code = "damaged"


def begin(
    user: User,
    purpose: Purpose,
    challenge: Challenge | None,
    about: About,
    name: str,
    size: int,
    fingerprint: str = "",
    afresh: bool = False,
) -> Transfer:
    """The upload of this file that the person had begun, or else a new one."""
    purpose.allow(user, challenge, about, size)
    if size < 1:
        raise Invalid("The file is empty.")
    if size > purpose.most_mb * 1_000_000:
        raise TooLarge(f"The upload is larger than the limit of {purpose.most_mb:,} MB.")
    file: dict[str, Any] = {
        "challenge": challenge,
        "purpose": purpose.name,
        "name": clean_line(name.replace("\\", "/").rpartition("/")[2][-200:], "file's name"),
        "size": size,
        "fingerprint": clean_line(fingerprint, "fingerprint", 100, required=False),
    }
    alike = user.transfers.filter(**file).order_by("pk")
    earlier = alike.last()
    afresh = afresh or (earlier is not None and _has_lost_its_files(earlier))
    kind = (
        storage.WAITING if purpose.passing or not challenge else f"{purpose.name}/{challenge.slug}/"
    )
    with transaction.atomic():
        User.objects.select_for_update(no_key=True).get(pk=user.pk)
        if afresh:
            discard(alike)
        if not afresh and (transfer := alike.last()) is not None:
            alike.filter(pk=transfer.pk).update(touched_at=timezone.now())
        else:
            BEGINNINGS.spend(user.pk)
            _make_room(user)
            transfer = user.transfers.create(**file, folder=kind + uuid.uuid4().hex)
    # Only now are the files gone that made way for it.
    if (lacking := size - transfer.parts.count() * PART) > 0:
        _require_disk(lacking, size)
    return transfer


def _require_disk(to_store: int, whole: int) -> None:
    """A large file must not take the room that everyone's predictions need."""
    storage.require_room(to_store + min(whole, _LEFT_FREE))


def _has_lost_its_files(transfer: Transfer) -> bool:
    """As after a restore, since a backup leaves passing files out."""
    part = transfer.parts.first()
    try:
        return part is not None and not storage.exists(transfer.part_name(part.number, part.sha256))
    except OSError as error:
        raise Unavailable("The site cannot store files just now. Try again.") from error


def _make_room(user: User) -> None:
    """The oldest upload that is not under way gives way."""
    waiting = unused(user.transfers.order_by("touched_at")).annotate(held=Count("parts"))
    idle = [
        one.pk
        for one in waiting
        if one.held == one.part_count or one.touched_at < timezone.now() - _IDLE
    ]
    too_many = max(len(waiting) + 1 - MOST_UNUSED, 0)
    if len(idle) < too_many:
        raise Conflict(
            f"You have {MOST_UNUSED} uploads under way, which is the limit. "
            f"Let one finish, or stop one and wait {_IDLE.seconds // 60} minutes."
        )
    discard(user.transfers.filter(pk__in=idle[:too_many]))


def find(user: User, id: int) -> Transfer:
    if (transfer := user.transfers.filter(pk=id).first()) is None:
        raise Missing(_GONE)
    return transfer


def held_parts(transfer: Transfer) -> list[str | None]:
    """The SHA-256 of each part, or None for one that has not arrived."""
    held = dict(transfer.parts.values_list("number", "sha256"))
    return [held.get(number) for number in range(transfer.part_count)]


def receive_part(
    transfer: Transfer,
    number: int,
    sha256: str,
    content: IO[bytes],
    ended_at: Callable[[], datetime],
) -> None:
    """A part never changes once it is here, so sending it again does no harm."""
    if number >= transfer.part_count:
        raise Invalid(f"The parts are numbered from 0 to {transfer.part_count - 1}.")
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
        found = _copy(content, file, PART + 1)
        if file.tell() != (size := transfer.part_size(number)):
            raise Invalid(f"Part {number} must have {size:,} bytes, and has {file.tell():,}.")
        if found != sha256.lower():
            raise Damaged(f"Part {number} does not have the SHA-256 that came with it.")
        _keep(transfer, number, found, file, ended_at())


def _copy(source: IO[bytes], target: IO[bytes], most: int) -> str:
    sha256 = hashlib.sha256()
    while most and (piece := source.read(min(PIECE, most))):
        sha256.update(piece)
        most -= target.write(piece)
    return sha256.hexdigest()


def _keep(transfer: Transfer, number: int, sha256: str, file: IO[bytes], at: datetime) -> None:
    name, row = transfer.part_name(number, sha256), Transfer.objects.filter(pk=transfer.pk)
    held = transfer.parts.filter(number=number)
    if not held.exists():
        _require_disk(transfer.part_size(number), transfer.size)
        file.seek(0)
        storage.put(name, file)
        with suppress(IntegrityError), transaction.atomic():
            last_byte_at = Greatest("last_byte_at", Value(at))
            if row.update(last_byte_at=last_byte_at, touched_at=timezone.now()):
                Part.objects.create(transfer=transfer, number=number, sha256=sha256)
    if held.filter(sha256=sha256).exists():
        return
    storage.discard(name)
    if not row.exists():
        raise Missing(_GONE)
    raise Conflict(f"Part {number} is here with other content, so the file has changed.")


def finished(user: User, purpose: Purpose, challenge: Challenge | None, id: int) -> Transfer:
    """The whole file. This reads none of it, so it is quick at any size."""
    transfer = find(user, id)
    if (transfer.purpose, transfer.challenge_id) != (purpose.name, challenge and challenge.pk):
        raise Invalid("That upload was sent for something else. Send the file again.")
    if not transfer.digest:
        held = list(filter(None, held_parts(transfer)))
        if len(held) < transfer.part_count:
            raise Conflict(
                f"Only {len(held):,} of the upload's {transfer.part_count:,} parts have arrived."
            )
        parts = {transfer.part_name(n, one): transfer.part_size(n) for n, one in enumerate(held)}
        storage.put(transfer.stored, json.dumps(parts).encode())
        transfer.digest = hashlib.sha256(bytes.fromhex("".join(held))).hexdigest()
    row = Transfer.objects.filter(pk=transfer.pk)
    if not row.update(digest=transfer.digest, touched_at=timezone.now()):
        storage.discard(transfer.stored)
        raise Missing(_GONE)
    transfer.refresh_from_db(fields=["last_byte_at"])  # the last part may have come meanwhile
    return transfer


def receive_whole(
    user: User,
    purpose: Purpose,
    challenge: Challenge | None,
    about: About,
    name: str,
    content: IO[bytes],
    ended_at: datetime,
) -> Transfer:
    """For a file that came in one request, as from curl."""
    content.seek(0)
    whole = hashlib.sha256()
    while piece := content.read(PIECE):
        whole.update(piece)
    transfer = begin(user, purpose, challenge, about, name, content.tell(), whole.hexdigest())
    for number, held in enumerate(held_parts(transfer)):
        if not held:
            content.seek(number * PART)
            with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
                _keep(transfer, number, _copy(content, file, PART), file, ended_at)
    Transfer.objects.filter(pk=transfer.pk).update(last_byte_at=ended_at)
    return finished(user, purpose, challenge, transfer.pk)
