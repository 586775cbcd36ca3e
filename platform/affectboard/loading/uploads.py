"""A challenge folder sent from the browser: first a preview, then the load itself."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import IO, Any

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from affectboard_scoring import load_challenge

from ..accounts.models import User
from ..challenges.models import Challenge
from ..errands.orders import OnProgress, unreported
from ..runtime import storage
from ..runtime.errors import Conflict
from ..runtime.sweeps import tidying
from .bundle import Bundle, make_bundle
from .load import load
from .models import FolderUpload
from .scratch import scratch_folder
from .unzip import unzip_challenge


@contextmanager
def _bundle_of(
    file: IO[bytes], challenge: Challenge | None, on_progress: OnProgress
) -> Iterator[Bundle]:
    on_progress("unpacking the folder", 0, 0)
    with scratch_folder() as scratch:
        with (scratch / "upload").open("wb") as local:
            shutil.copyfileobj(file, local)
        folder = load_challenge(unzip_challenge(scratch / "upload", scratch / "folder"))
        slug = folder.definition.slug
        if challenge and slug != challenge.slug:
            raise Conflict(
                f"That folder's slug is {slug}, and this challenge's is {challenge.slug}."
            )
        if challenge is None and Challenge.objects.filter(slug=slug).exists():
            raise Conflict(
                f"The slug {slug} is taken. "
                "Choose another, or update that challenge from its own console."
            )
        yield make_bundle(folder, scratch, on_progress)


def preview_upload(
    user: User,
    challenge: Challenge | None,
    file: IO[bytes],
    overwrite: bool,
    on_progress: OnProgress = unreported,
) -> FolderUpload:
    with _bundle_of(file, challenge, on_progress) as bundle:
        on_progress("working out what it would change", 0, 0)
        _, changes = load(bundle, user, overwrite, preview=True)
    stored = storage.put(storage.WAITING + uuid.uuid4().hex, file)
    return FolderUpload.objects.create(
        user=user, challenge=challenge, stored=stored, overwrite=overwrite, changes=changes
    )


def apply_upload(upload: FolderUpload, on_progress: OnProgress = unreported) -> Challenge:
    with (
        storage.stream(upload.stored) as file,
        _bundle_of(file, upload.challenge, on_progress) as bundle,
    ):
        if upload.challenge:
            _require_as_previewed(upload, bundle)
        bundle.store(on_progress)
        on_progress("loading the challenge", 0, 0)
        challenge, _ = load(
            bundle, upload.user, upload.overwrite, must_be_new=upload.challenge is None
        )
    _discard(upload)
    return challenge


def _require_as_previewed(upload: FolderUpload, bundle: Bundle) -> None:
    """Else the folder would undo an edit, or another folder, that is newer than its preview."""
    _, changes = load(bundle, upload.user, upload.overwrite, preview=True)
    if changes != upload.changes:
        upload.changes = changes
        upload.save(update_fields=["changes"])
        raise Conflict(
            "The challenge has changed since that preview, so nothing was loaded. "
            "The preview now shows what the folder would do."
        )


def _discard(upload: FolderUpload) -> None:
    upload.delete()
    transaction.on_commit(partial(storage.discard, upload.stored))


@receiver(tidying)
def _discard_expired(**_: Any) -> None:
    for upload in FolderUpload.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)):
        _discard(upload)
