"""The end of a challenge: export it as a static site, copy it, or delete it."""

from typing import cast

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from ..challenges.models import Challenge
from ..ending import copying, deleting, exporting
from ..errands.orders import Download, Order, Page, Work
from ..loading.restoring import NOT_KEPT
from ..runtime.errors import Conflict, Missing
from ..web.challenge_pages import challenge_page
from ..web.errands import run_errand
from ..web.forms import refusal_shown_in
from ..web.signed_in import SignedInRequest
from ..web.small_work import has_little_data, is_small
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
    if obstacle := exporting.obstacle_to_export(challenge):
        raise Conflict(obstacle)
    order = Order(
        make_site,
        title="The static site",
        back=_back(challenge),
        challenge=challenge,
        only_reads=True,
    )
    return run_errand(request, order)


def make_site(work: Work) -> Download:
    challenge = cast(Challenge, work.challenge)
    site = Download(f"{challenge.slug}-site.zip", "application/zip")
    exporting.export_site(challenge, site.file, work.report)
    return site


@require_POST
@console
def copy(request: SignedInRequest, challenge: Challenge) -> HttpResponseBase:
    form = CopyForm(request.POST)
    if form.is_valid():
        order = Order(
            make_copy,
            form.cleaned_data,
            title="Copying the challenge",
            back=_back(challenge),
            challenge=challenge,
            quick=has_little_data(challenge),
        )
        with refusal_shown_in(form):
            require_staff(request.user)
            copying.require_free_slug(form.cleaned_data["slug"])
            return run_errand(request, order)
    return _page(request, challenge, copy_form=form)


def make_copy(work: Work, title: str, slug: str, dates: str) -> Page:
    require_staff(work.user)
    source = cast(Challenge, work.challenge)
    _, notes = copying.copy_challenge(work.user, source, slug, title, dates == "move", work.report)
    told = "This is the copy. It is a draft, and you are its organizer."
    return Page(reverse("console_settings", args=[slug]), told, " ".join(notes))


@require_POST
@console
def delete(request: SignedInRequest, challenge: Challenge) -> HttpResponseBase:
    if request.POST.get("shown") != str(challenge.pk):
        raise Conflict("That page was of an earlier challenge with this slug. Nothing was deleted.")
    form = DeleteForm(request.POST)
    if form.is_valid():
        # It names no challenge, since it would be deleted with it.
        order = Order(
            remove,
            {"challenge_id": challenge.pk},
            title=f"Deleting “{challenge.title}”",
            back=_back(challenge),
            quick=is_small(challenge),
        )
        with refusal_shown_in(form):
            deleting.require_slug(challenge, form.cleaned_data["typed_slug"])
            deleting.require_unused(challenge)
            return run_errand(request, order)
    return _page(request, challenge, delete_form=form)


def remove(work: Work, challenge_id: int) -> Page:
    challenge = work.user.organized.filter(pk=challenge_id).first()
    if challenge is None:
        raise Missing("The challenge is deleted already, or you no longer organize it.")
    work.report("deleting its records and files", 0, 0)
    return Page(reverse("home"), deleting.delete_challenge(work.user, challenge, challenge.slug))


def _back(challenge: Challenge) -> str:
    return reverse("console_ending", args=[challenge.slug])
