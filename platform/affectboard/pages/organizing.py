"""The page on which someone accepts or declines to be a co-organizer."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from ..participation import organizers
from ..participation.teams import team_of
from ..runtime.errors import Missing
from ..web.signed_in import SignedInRequest


@login_required
def invitation(request: SignedInRequest, slug: str) -> HttpResponse:
    """It stands outside the challenge's frame, whose pages the invitee of a draft cannot open."""
    user = request.user
    if user.organized.filter(slug=slug).exists():
        return redirect("console", slug)
    found = organizers.invitations_to_organize(user).filter(challenge__slug=slug).first()
    if found is None:
        raise Missing(
            f"No invitation to organize waits here for {user.email}. "
            "It may have been withdrawn, or sent to another address."
        )
    if request.method != "POST":
        context = {"invitation": found, "team": team_of(user, found.challenge)}
        return render(request, "participation/organizer_invitation.html", context)
    accept = request.POST.get("answer") == "accept"
    organizers.answer_invitation(user, found.challenge, accept)
    if accept:
        messages.success(request, "You are now an organizer.")
        return redirect("console", slug)
    messages.success(request, "You have declined, and the organizers are told.")
    return redirect("home")
