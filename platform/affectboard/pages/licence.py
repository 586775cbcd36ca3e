from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from affectboard_scoring.contract.splits import VALIDATION

from ..accounts.models import User
from ..challenges.access import find_challenge, is_organizer
from ..challenges.models import Challenge
from ..challenges.releases import files_for
from ..participation.invitations import invitations_to
from ..participation.licences import admission_of, current_licence, sign, signed_copy
from ..participation.models import Signature
from ..web.challenge_pages import challenge_page
from ..web.downloads import attachment, send_stored
from ..web.forms import accepted, posted
from ..web.licensed_files import send_data_file
from ..web.signed_in import SignedInRequest
from .forms import SignForm


def licence(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    user = request.user
    current = current_licence(challenge)
    found = admission_of(user, challenge)
    form = None
    if isinstance(user, User) and found.may_sign:
        initial = {
            "version": current.number,
            "name": user.name,
            "affiliation": found.signature and found.signature.affiliation,
        }
        form = posted(
            request,
            SignForm,
            initial=initial,
            countersigned=challenge.licence_mode == "countersigned",
        )
        if accepted(form, lambda agree, **signed: sign(user, challenge, **signed)):
            messages.success(request, "Thank you: the licence is signed.")
            invited = invitations_to(user, challenge).exists()
            return redirect("team", slug) if invited else redirect(challenge)
        if form.is_bound:  # the page now shows the current text, so that is what a second try signs
            form.data = form.data.copy()
            form.data["version"] = current.number
    return challenge_page(
        request,
        challenge,
        "participation/licence.html",
        licence=current,
        admission=found,
        form=form,
    )


def find_signature(user: User, slug: str, pk: int) -> Signature:
    challenge = find_challenge(user, slug)
    signature = get_object_or_404(Signature, pk=pk, licence__challenge=challenge)
    if signature.user_id != user.pk and not is_organizer(user, challenge):
        raise Http404
    return signature


@require_safe
@login_required
def signature_copy(request: SignedInRequest, slug: str, pk: int) -> HttpResponse:
    text = signed_copy(find_signature(request.user, slug, pk))
    return attachment(text, f"{slug}-signed-licence.txt", "text/plain; charset=utf-8")


@require_safe
@login_required
def signature_document(request: SignedInRequest, slug: str, pk: int) -> HttpResponseBase:
    signature = find_signature(request.user, slug, pk)
    if not signature.document:
        raise Http404
    return send_stored(
        request, signature.document, f"{slug}-signature-{pk}.pdf", signature.document_size
    )


def _track_with_validation_labels(challenge: Challenge) -> str | None:
    specs = challenge.labels.specs if challenge.labels else {}
    for track in challenge.tracks.all():
        split = specs[track.slug].splits.get(VALIDATION)
        if split and not split.withheld:
            return track.slug
    return None


@require_safe
def data(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    files, waiting = files_for(request.user, challenge)
    return challenge_page(
        request,
        challenge,
        "participation/data.html",
        files=files,
        waiting=waiting,
        scored_offline=_track_with_validation_labels(challenge),
        admission=admission_of(request.user, challenge),
    )


@require_safe
@login_required
def data_file(request: SignedInRequest, slug: str, name: str) -> HttpResponseBase:
    return send_data_file(request, request.user, find_challenge(request.user, slug), name)
