"""Deciding on signatures: one, or many at once."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from affectboard_scoring.contract.problems import counted

from ..challenges.models import Challenge
from ..participation.licences import approve_waiting, decide, oldest_valid_number, outdated, waiting
from ..participation.models import Signature
from ..participation.review import review
from ..web.challenge_pages import challenge_page
from ..web.signed_in import SignedInRequest
from .access import console, done


def _came_from(request: SignedInRequest) -> str:
    return "console" if request.GET.get("from") == "status" else "console_people"


@console
def signature(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    """The page that the mail to the organizers links to."""
    found = get_object_or_404(Signature, pk=pk, licence__challenge=challenge)
    if request.method == "POST":
        decide(request.user, found, request.POST.get("status", ""), request.POST.get("reason", ""))
        message = f"The signature of {found.name} is {found.status}."
        if outdated(challenge).filter(pk=pk).exists():
            message += " They are not admitted until they sign the new licence."
        return done(request, message, _came_from(request), challenge)
    return challenge_page(
        request,
        challenge,
        "console/signature.html",
        signature=found,
        marks=review(challenge, [found])[0].marks,
        oldest_valid=oldest_valid_number(challenge),
        others_waiting=waiting(challenge).exclude(pk=pk).count(),
    )


@require_POST
@console
def approve(request: SignedInRequest, challenge: Challenge) -> HttpResponse:
    ticked = set(request.POST.getlist("signature"))
    pks = [pk for pk in waiting(challenge).values_list("pk", flat=True) if str(pk) in ticked]
    approved = approve_waiting(request.user, challenge, pks)
    if len(approved) == 1:
        messages.success(request, f"The signature of {approved[0].name} is approved.")
    elif approved:
        messages.success(request, f"{len(approved)} signatures are approved.")
    too_old = ticked & {str(pk) for pk in outdated(challenge).values_list("pk", flat=True)}
    if too_old:
        those = counted(len(too_old), "person", "people")
        messages.warning(request, f"{those} must sign the new licence before you can approve.")
    if late := len(ticked) - len(approved) - len(too_old):
        those = counted(late, "signature was", "signatures were")
        messages.warning(request, f"{those} no longer waiting, and stayed unchanged.")
    if not ticked:
        messages.warning(request, "Nobody was ticked, so nobody was approved.")
    return redirect(_came_from(request), challenge.slug)
