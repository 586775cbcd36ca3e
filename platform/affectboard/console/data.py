from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import capfirst
from django.views.decorators.http import require_POST

from affectboard_scoring import Problem, Refusal

from ..accounts.models import User
from ..challenges.access import organized_challenge
from ..challenges.models import Challenge
from ..loading import labels
from ..loading.differences import Edition, differences
from ..loading.models import FolderUpload
from ..loading.uploads import apply_upload, preview_upload
from ..runtime.errors import Denied
from ..runtime.rates import Rate
from ..web.challenge_pages import challenge_page
from ..web.forms import posted
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import FolderForm, UpdateForm

FOLDERS = Rate("challenge folders", 60, "hour")


def _require_staff(user: User) -> None:
    if not user.is_staff:
        raise Denied(
            "Only staff create challenges. "
            "The site's operator names them, with the command add_staff."
        )


def _preview(
    user: User, challenge: Challenge | None, form: FolderForm
) -> tuple[FolderUpload | None, list[Problem]]:
    if form.is_valid():
        try:
            FOLDERS.spend(user.pk)
            return preview_upload(
                user,
                challenge,
                form.cleaned_data["file"],
                form.cleaned_data.get("overwrite", False),
            ), []
        except Refusal as refusal:
            return None, refusal.problems
        except Denied as denied:
            form.add_error(None, str(denied))
    return None, []


@login_required
def new_challenge(request: SignedInRequest) -> HttpResponse:
    _require_staff(request.user)
    form = posted(request, FolderForm)
    upload, problems = _preview(request.user, None, form)
    if upload:
        return redirect("folder_upload", upload.pk)
    return render(request, "console/new.html", {"form": form, "problems": problems})


@login_required
def folder_upload(request: SignedInRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(FolderUpload, pk=pk, user=request.user)
    if upload.challenge:
        organized_challenge(request.user, upload.challenge.slug)
    else:
        _require_staff(request.user)
    if request.method == "POST":
        return done(
            request,
            "The folder is loaded.",
            "console_data" if upload.challenge else "console",
            apply_upload(upload),
        )
    return render(request, "console/preview.html", {"upload": upload})


@console
def data(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    form = posted(request, UpdateForm)
    upload, problems = _preview(request.user, challenge, form)
    if upload:
        return redirect("folder_upload", upload.pk)
    context = {}
    if waiting := labels.waiting_labels(challenge):
        left = labels.unfinished(waiting)
        total = waiting.evaluations.count()
        failed = waiting.evaluations.filter(status="failed")
        context = {
            "waiting": waiting,
            "differences": differences(Edition.of(challenge.labels), Edition.of(waiting)),
            "total": total,
            "finished": total - left,
            "left": left,
            "unscoreable": failed.select_related("submission__team")[:50],
            "boards": [] if left else labels.rank_moves(waiting),
        }
    versions = challenge.label_versions.defer("tracks")
    return challenge_page(
        request,
        challenge,
        "console/data.html",
        200,
        form=form,
        problems=problems,
        versions=versions,
        **context,
    )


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
