"""Moving or removing a team's member, and withdrawing a grant."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from ..accounts.models import User
from ..challenges.models import Challenge
from ..participation import rulings
from ..participation.carrying import in_words
from ..participation.models import Ruling, Team
from ..participation.moving import move_member, preview_move
from ..participation.teams import team_named
from ..runtime.errors import Conflict, Denied
from ..web.challenge_pages import challenge_page
from ..web.signed_in import SignedInRequest
from .access import console, done


def _previewed_target(challenge: Challenge, sent: str) -> Team | None:
    """The form names the team by its number, since a name can pass to another team."""
    if not sent:
        return None
    if not sent.isdecimal() or len(sent) > 18:
        raise Conflict("That page cannot be read. Open it again.")
    return get_object_or_404(challenge.teams, pk=sent)


@console
def member(request: SignedInRequest, challenge: Challenge, pk: int, person: int) -> HttpResponse:
    """First what a move would do, then a button to do that."""
    team = get_object_or_404(challenge.teams, pk=pk)
    found = get_object_or_404(User.objects.filter(memberships__team=team).distinct(), pk=person)
    if request.method == "POST":
        target = _previewed_target(challenge, request.POST.get("target", ""))
        made = move_member(request.user, team, found, target, request.POST.get("reason", ""))
        place = f"now in “{target}”" if target else f"no longer in “{team}”"
        message = f"{found.name} is {place}. Carried attempts: {in_words(made.carried)}."
        return done(request, message, "console_team", challenge, (target or team).pk)
    name = request.GET.get("to", "").strip()
    target, move, obstacle = None, None, ""
    try:
        target = team_named(challenge, name) if name else None
        move = preview_move(team, found, target)
    except Denied as denied:
        obstacle = str(denied)
    return challenge_page(
        request,
        challenge,
        "console/member.html",
        team=team,
        member=found,
        target=target,
        move=move,
        obstacle=obstacle,
    )


@require_POST
@console
def withdraw_grant(request: SignedInRequest, challenge: Challenge, pk: int) -> HttpResponse:
    grant = get_object_or_404(Ruling, pk=pk, team__challenge=challenge)
    rulings.withdraw(request.user, grant, request.POST.get("reason", ""))
    message = "The grant is withdrawn, and the team is told. Entries that it has made stay."
    return done(request, message, "console_team", challenge, grant.team_id)
