"""Loading a folder and correcting a table, as errands."""

from typing import IO, cast

from django.urls import reverse

from ..challenges.models import Challenge
from ..errands.orders import Page, Work
from ..loading.correcting import correct_table
from ..loading.labels import waiting_labels
from ..loading.models import FolderUpload
from ..loading.uploads import apply_upload, preview_upload
from ..runtime.errors import Missing
from ..transfers.discarding import discard
from .folder_forms import require_staff


def preview(work: Work, transfer_id: int, overwrite: bool) -> Page:
    sent = work.user.transfers.filter(pk=transfer_id)
    if (transfer := sent.first()) is None:
        raise Missing("That upload is no longer there. Send the folder again.")
    with transfer.open() as file:
        upload = preview_upload(work.user, work.challenge, file, overwrite, work.report)
    discard(sent)
    return Page(reverse("folder_upload", args=[upload.pk]))


def apply(work: Work, upload_id: int) -> Page:
    upload = FolderUpload.objects.filter(pk=upload_id).first()
    if upload is None:
        raise Missing("That folder was loaded already, or its preview is more than a day old.")
    if upload.challenge is None:
        require_staff(work.user)
    page = "console_data" if upload.challenge else "console"
    challenge = apply_upload(upload, work.report)
    return Page(reverse(page, args=[challenge.slug]), "The folder is loaded.")


def correct(work: Work, seen: int, path: str, file_name: str) -> Page:
    challenge, file = cast(Challenge, work.challenge), cast(IO[bytes], work.file)
    if not correct_table(work.user, challenge, seen, path or file_name, file, work.report):
        told = f"{file_name} gives the same labels as before, so there is nothing to review."
    elif waiting_labels(challenge):
        told = f"{file_name} passes every check. Review what it changes, and then switch."
    else:
        told = f"{file_name} brings back the labels in force, so none wait any more."
    return Page(reverse("console_data", args=[challenge.slug]), told)
