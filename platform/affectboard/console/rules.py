from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from affectboard_scoring.challenge.definition import DEFAULT_TEST_CAP

from ..challenges.changes import locked
from ..challenges.exposure import cost_of_details, exposure
from ..challenges.models import Challenge, Phase
from ..challenges.seals import seal_warnings
from ..loading import editing
from ..participation.licences import publish_licence
from ..web.challenge_pages import challenge_page
from ..web.edits import edited
from ..web.forms import posted
from ..web.signed_in import SignedInRequest
from .access import console, done
from .forms import LicenceForm, PhaseForm, SettingsForm


@console
def settings(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    read = partial(editing.challenge_values, challenge)
    save = partial(editing.edit_challenge, request.user, challenge)
    form = posted(request, SettingsForm, challenge=challenge, initial=read())
    if edited(request, form, locked(challenge), read, save):
        return done(request, "Saved.", "console_settings", challenge)
    return challenge_page(
        request, challenge, "console/settings.html", form=form, phases=challenge.phases.all()
    )


@console
def phase(request: SignedInRequest, challenge: Challenge, pk: int | None = None) -> HttpResponse:
    def find() -> Phase | None:
        return None if pk is None else get_object_or_404(challenge.phases, pk=pk)

    def read() -> dict[str, Any]:
        stored = find()
        return vars(stored) | stored.dates_as_given() if stored else {}

    found = find()
    save = partial(editing.edit_phase, request.user, challenge, pk)
    form = posted(request, PhaseForm, challenge=challenge, initial=read())
    form.fields["slug"].disabled = found is not None
    planned = found or Phase(challenge=challenge, cap=DEFAULT_TEST_CAP)
    form.fields["detailed_scores"].help_text = cost_of_details(challenge, planned)
    if edited(request, form, locked(challenge), read, save):
        for warning in seal_warnings(challenge):
            messages.warning(request, warning)
        return done(
            request, f"The phase is saved. {exposure(challenge)}", "console_settings", challenge
        )
    return challenge_page(request, challenge, "console/phase.html", form=form, phase=found)


@require_POST
@console
def remove_phase(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    editing.remove_phase(request.user, get_object_or_404(challenge.phases, pk=pk))
    return done(request, "The phase is removed.", "console_settings", challenge)


@console
def licence(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    versions = list(
        challenge.licences.annotate(signature_count=Count("signatures")).order_by("-number")
    )

    def read() -> dict[str, Any]:
        return {"text": challenge.licences.latest("number").text}

    save = partial(publish_licence, request.user, challenge)
    form = posted(request, LicenceForm, initial=read())
    if edited(request, form, locked(challenge), read, save):
        return done(request, "The new version is in force.", "console_licence", challenge)
    return challenge_page(request, challenge, "console/licence.html", form=form, versions=versions)
