"""The end of a challenge: export it as a static site, copy it, or delete it."""

import tempfile
from contextlib import ExitStack

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from ..challenges.models import Challenge
from ..ending import copying, deleting, exporting
from ..loading.restoring import NOT_KEPT
from ..runtime.errors import Conflict
from ..web.challenge_pages import challenge_page
from ..web.forms import accepted
from ..web.signed_in import SignedInRequest
from .access import console
from .folder_forms import require_staff


class CopyForm(forms.Form):
    title = forms.CharField(max_length=200, label="The copy's title")
    slug = forms.CharField(
        max_length=50,
        label="The copy's slug",
        help_text="It stands in the address: lower-case letters, digits and hyphens.",
    )
    dates = forms.ChoiceField(
        choices=[("move", "Move them on by a year"), ("clear", "Clear them")],
        initial="move",
        widget=forms.RadioSelect,
    )


class DeleteForm(forms.Form):
    typed_slug = forms.CharField(
        label="Type its slug to confirm", widget=forms.TextInput(attrs={"autocomplete": "off"})
    )
    # An old tab must not delete a newer challenge that has taken the slug.
    shown = forms.IntegerField(widget=forms.HiddenInput)


def _page(request: SignedInRequest, challenge: Challenge, **sent: forms.Form) -> HttpResponse:
    kept = challenge.labels and challenge.labels.folders.exists()
    return challenge_page(
        request,
        challenge,
        "console/ending.html",
        obstacle_to_export=exporting.obstacle_to_export(challenge),
        unpublished=challenge.phases.filter(published_at=None),
        obstacle_to_copy="" if kept else NOT_KEPT,
        known_labels=copying.known_labels(challenge),
        copy_form=sent.get("copy_form", CopyForm()),
        obstacles_to_delete=deleting.obstacles(challenge),
        delete_form=sent.get("delete_form", DeleteForm(initial={"shown": challenge.pk})),
    )


@require_safe
@console
def ending(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    return _page(request, challenge)


@require_safe
@console
def static_site(request: SignedInRequest, challenge: Challenge) -> HttpResponseBase:
    with ExitStack() as at_fault:
        file = at_fault.enter_context(tempfile.TemporaryFile(dir=settings.HOME / "scratch"))
        exporting.export_site(challenge, file)
        at_fault.pop_all()  # the reply closes it
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{challenge.slug}-site.zip")


@require_POST
@console
def copy(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    def make(title: str, slug: str, dates: str) -> None:
        require_staff(request.user)
        _, notes = copying.copy_challenge(request.user, challenge, slug, title, dates == "move")
        messages.success(request, "This is the copy. It is a draft, and you are its organizer.")
        messages.warning(request, " ".join(notes))

    form = CopyForm(request.POST)
    if accepted(form, make):
        return redirect("console_settings", form.cleaned_data["slug"])
    return _page(request, challenge, copy_form=form)


@require_POST
@console
def delete(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    if request.POST.get("shown") != str(challenge.pk):
        raise Conflict("That page was of an earlier challenge with this slug. Nothing was deleted.")

    def remove(typed_slug: str, **_: int) -> None:
        messages.success(request, deleting.delete_challenge(request.user, challenge, typed_slug))

    form = DeleteForm(request.POST)
    if accepted(form, remove):
        return redirect("home")
    return _page(request, challenge, delete_form=form)
