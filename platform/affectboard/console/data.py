from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.text import capfirst
from django.views.decorators.http import require_POST

from affectboard_scoring import Problem, Refusal

from ..challenges.access import organized_challenge
from ..challenges.models import Challenge
from ..drafting.starts import KEPT_FOR
from ..errands.orders import Order
from ..loading import labels
from ..loading.correcting import latest_folder
from ..loading.differences import Edition, differences
from ..loading.models import FolderUpload
from ..loading.restoring import NOT_KEPT, definition_zip
from ..loading.review import rank_moves
from ..programs.again import outdated_by
from ..runtime.errors import Conflict, Invalid
from ..runtime.rates import Rate
from ..web.challenge_pages import challenge_page
from ..web.downloads import attachment
from ..web.errands import run_errand
from ..web.forms import posted, refusal_shown_in
from ..web.signed_in import SignedInRequest
from ..web.small_work import is_small, is_small_file
from . import folder_errands
from .access import console, done
from .folder_forms import FolderForm, require_staff
from .start_forms import CorrectionForm, TablesForm

FOLDERS = Rate("challenge folders", 60, "hour")


def _preview(
    request: SignedInRequest, challenge: Challenge | None, form: FolderForm
) -> tuple[HttpResponseBase | None, list[Problem]]:
    if form.is_valid():
        transfer, overwrite = form.cleaned_data["file"], form.cleaned_data.get("overwrite", False)
        order = Order(
            folder_errands.preview,
            {"transfer_id": transfer.pk, "overwrite": overwrite},
            title="Checking the folder",
            back=request.path,
            challenge=challenge,
            quick=is_small(challenge, transfer.size),
        )
        try:
            with refusal_shown_in(form):
                FOLDERS.spend(request.user.pk)
                return run_errand(request, order), []
        except Refusal as refusal:
            return None, refusal.problems
    return None, []


@login_required
def new_challenge(request: SignedInRequest) -> HttpResponseBase:
    require_staff(request.user)
    form = posted(request, FolderForm, request=request, challenge=None)
    reply, problems = _preview(request, None, form)
    return reply or new_challenge_page(request, form=form, problems=problems)


def new_challenge_page(request: SignedInRequest, **sent: Any) -> HttpResponse:
    """It has a form for each way to begin. `sent` holds the one that was used."""
    unfinished = request.user.starts.only("user", "name", "changed_at")
    form = FolderForm(request=request, challenge=None)
    context = {"form": form, "tables_form": TablesForm(), "starts": unfinished}
    return render(request, "console/new.html", context | {"kept_days": KEPT_FOR.days} | sent)


@login_required
def folder_upload(request: SignedInRequest, pk: int) -> HttpResponseBase:
    upload = get_object_or_404(FolderUpload, pk=pk, user=request.user)
    if upload.challenge:
        organized_challenge(request.user, upload.challenge.slug)
    else:
        require_staff(request.user)
    if request.method != "POST":
        return render(request, "console/preview.html", {"upload": upload})
    order = Order(
        folder_errands.apply,
        {"upload_id": pk},
        title="Loading the folder",
        back=request.path,
        challenge=upload.challenge,
        quick=is_small_file(upload.stored) and is_small(upload.challenge),
    )
    return run_errand(request, order)


@console
def data(request: SignedInRequest, challenge: Challenge) -> HttpResponseBase:
    form = posted(request, FolderForm, request=request, challenge=challenge)
    reply, problems = _preview(request, challenge, form)
    return reply or _data_page(request, challenge, form=form, problems=problems)


@require_POST
@console
def correct_file(request: SignedInRequest, challenge: Challenge) -> HttpResponseBase:
    form = posted(request, CorrectionForm, kept=latest_folder(challenge))
    if not form.is_valid():
        return _data_page(request, challenge, correction=form)
    FOLDERS.spend(request.user.pk)
    seen, path, file = (form.cleaned_data[name] for name in ("seen", "path", "table"))
    order = Order(
        folder_errands.correct,
        {"seen": seen, "path": path, "file_name": file.name},
        title="Correcting a table",
        back=reverse("console_data", args=[challenge.slug]),
        challenge=challenge,
        file=file,
        quick=is_small(challenge, file.size),
    )
    try:
        return run_errand(request, order)
    except Refusal as refusal:
        return _data_page(request, challenge, correction=form, table_problems=refusal.problems)
    except Invalid as invalid:
        form.add_error("path", str(invalid))
        return _data_page(request, challenge, correction=form)


@console
def definition(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    if (kept := latest_folder(challenge)) is None:
        raise Conflict(NOT_KEPT)
    name = f"{challenge.slug}-definition.zip"
    return attachment(definition_zip(kept.labels), name, "application/zip")


def _data_page(request: SignedInRequest, challenge: Challenge, **sent: Any) -> HttpResponse:
    """`sent` holds the form that was used, and its problems."""
    kept = latest_folder(challenge)
    context: dict[str, Any] = {
        "form": FolderForm(request=request, challenge=challenge),
        "correction": CorrectionForm(kept=kept),
        "not_kept": "" if kept else NOT_KEPT,
        "versions": challenge.label_versions.defer("tracks"),
    }
    if waiting := labels.waiting_labels(challenge):
        left = labels.unfinished(waiting)
        total = waiting.evaluations.count()
        to_run = [] if left else [submission.pk for submission in outdated_by(waiting)]
        failed = waiting.evaluations.filter(status="failed").exclude(submission__in=to_run)
        context |= {
            "waiting": waiting,
            "differences": differences(Edition.of(challenge.labels), Edition.of(waiting)),
            "total": total,
            "finished": total - left,
            "left": left,
            "to_run": len(to_run),
            "unscoreable": failed.select_related("submission__team")[:50],
            "boards": [] if left else rank_moves(waiting),
        }
    return challenge_page(request, challenge, "console/data.html", 200, **(context | sent))


@require_POST
@console
def settle_labels(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    version = get_object_or_404(challenge.label_versions, pk=pk)
    if "discard" in request.POST:
        labels.discard_labels(request.user, version)
        return done(request, f"{capfirst(version.title)} is discarded.", "console_data", challenge)
    labels.switch_labels(request.user, version)
    return done(
        request,
        f"{capfirst(version.title)} is in force, on every board at once.",
        "console_data",
        challenge,
    )
