from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from ...accounts.signed_in import SignedInRequest
from ...challenges.models import Challenge
from ...challenges.pages import challenge_page
from ...core.pages import accepted, posted
from ...participation.licences import publish_licence
from .. import editing
from ..forms import LicenceForm, PhaseForm, SettingsForm
from .access import console, done


@console
def settings(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    form = posted(request, SettingsForm, challenge=challenge)
    if accepted(form, lambda **fields: editing.edit_challenge(request.user, challenge, **fields)):
        return done(request, "Saved.", "console_settings", challenge)
    return challenge_page(
        request, challenge, "console/settings.html", form=form, phases=challenge.phases.all()
    )


@console
def phase(request: SignedInRequest, challenge: Challenge, pk: int | None = None) -> HttpResponse:
    found = None if pk is None else get_object_or_404(challenge.phases, pk=pk)
    form = posted(request, PhaseForm, initial=vars(found) if found else None)
    form.fields["slug"].disabled = found is not None
    if accepted(form, lambda **fields: editing.edit_phase(request.user, challenge, pk, **fields)):
        return done(request, "The phase is saved.", "console_settings", challenge)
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
    form = posted(request, LicenceForm, initial={"text": versions[0].text})
    if accepted(form, lambda **fields: publish_licence(request.user, challenge, **fields)):
        return done(request, "The new version is in force.", "console_licence", challenge)
    return challenge_page(request, challenge, "console/licence.html", form=form, versions=versions)
