"""The page on which people found, join and manage their team."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from ..challenges.access import find_challenge
from ..challenges.changes import locked
from ..challenges.models import Challenge
from ..participation import invitations, teams
from ..participation.carrying import Carried, by_track, in_words
from ..participation.ledger import carried_by
from ..participation.licences import admission_of
from ..participation.models import Team
from ..runtime.errors import Conflict
from ..web.challenge_pages import challenge_page, ledger_context
from ..web.edits import edited
from ..web.forms import accepted, posted
from ..web.signed_in import SignedInRequest
from .forms import FoundForm, TeamForm


def _shown_team(request: SignedInRequest, challenge: Challenge) -> Team | None:
    """The person's team, which for a form must be the one that its page showed."""
    own = teams.team_of(request.user, challenge)
    shown = request.GET.get("team", "")
    if request.method != "POST" or shown == (str(own.pk) if own else ""):
        return own
    now = f"You are now in the team “{own.name}”" if own else "You are no longer in a team"
    raise Conflict(f"{now}. That page was older, so nothing was done.")


def _leaving_question(own: Team, carried: list[Carried]) -> str:
    if own.disqualified_at:
        return "You cannot take part in another team while this one is disqualified. Leave?"
    if carried:
        return f"These attempts also count against your next team: {in_words(carried)}. Leave?"
    return "Leave the team?"


@login_required
def team(request: SignedInRequest, slug: str) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    user = request.user
    offers = invitations.invitations_with_cost(user, challenge)
    if (own := _shown_team(request, challenge)) is None:
        form = posted(request, FoundForm)
        if accepted(form, lambda name: teams.found_team(user, challenge, name)):
            messages.success(request, "Your team is created.")
            return redirect("team", slug)
        template = "participation/no_team.html"
        found = admission_of(user, challenge)
        return challenge_page(
            request,
            challenge,
            template,
            form=form,
            invitations=offers,
            admission=found,
            carried=by_track(carried_by(user, challenge)),
        )
    form = posted(request, TeamForm, initial=vars(own))
    # A former captain's new name is refused, not dropped in silence.
    form.fields["name"].disabled = own.captain_id != user.pk and "name" not in request.POST
    save = partial(teams.describe_team, user, challenge)

    def read() -> dict[str, Any]:
        return vars(_shown_team(request, challenge))

    if edited(request, form, locked(challenge), read, save):
        messages.success(request, "Saved.")
        return redirect("team", slug)
    carried = by_track(own.attempts.all())
    return challenge_page(
        request,
        challenge,
        "participation/team.html",
        form=form,
        captain=own.captain_id == user.pk,
        this_team=f"?team={own.pk}",
        invitations=offers,
        offers_made=own.offers_made.select_related("guest"),
        offers_received=invitations.offers_with_cost(own),
        carried=carried,
        leaving=_leaving_question(own, carried),
        **ledger_context(request, own),
    )


@require_POST
@login_required
def team_action(request: SignedInRequest, slug: str, action: str, pk: int = 0) -> HttpResponse:
    challenge = find_challenge(request.user, slug)
    with locked(challenge):
        if "team" in request.GET:  # an invitation or an offer names its own team
            _shown_team(request, challenge)
        outcome = _act(request, challenge, action, pk)
    messages.success(request, outcome)
    return redirect("team", slug)


def _act(request: SignedInRequest, challenge: Challenge, action: str, pk: int) -> str:
    user = request.user
    email = request.POST.get("email", "")
    match action:
        case "invite":
            invitation = invitations.invite(user, challenge, email, "accepts_spent" in request.POST)
            return f"{invitation.email} is invited, and finds the invitation on this page."
        case "accept-invitation":
            return f"You are now in {invitations.accept_invitation(user, challenge, pk).name}."
        case "drop-invitation":
            invitations.drop_invitation(user, challenge, pk)
            return "The invitation is gone."
        case "offer-merge":
            offer = invitations.offer_merge(user, challenge, request.POST.get("team", ""))
            return f"The captain of {offer.guest.name} can now accept."
        case "accept-merge":
            return f"Your team is now part of {invitations.accept_merge(user, challenge, pk).name}."
        case "drop-merge":
            invitations.drop_merge(user, challenge, pk)
            return "The offer is gone."
        case "hand-over":
            teams.hand_over(user, challenge, email)
            return "The team has a new captain."
        case "dismiss":
            teams.dismiss(user, challenge, email)
            return "The member is removed."
        case "leave":
            teams.leave_team(user, challenge)
            return "You have left the team."
    raise Http404
