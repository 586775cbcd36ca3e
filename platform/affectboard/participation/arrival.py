"""Where a person was going before they had to make an account or set a password."""

from django.urls import reverse

from ..accounts.models import User
from ..challenges.access import visible_challenges
from .models import Invitation
from .organizers import invitations_to_organize
from .teams import team_page


def destination(user: User) -> str:
    """It is read from what is stored, so it holds in whichever browser a mailed link is opened."""
    if offer := invitations_to_organize(user).last():
        return reverse("organizer_invitation", args=[offer.challenge.slug])
    visible = visible_challenges(user)
    if invitation := Invitation.objects.filter(
        email=user.email, team__challenge__in=visible
    ).last():
        return team_page(invitation.team.challenge)
    challenge = (
        visible.filter(slug=user.came_for).first()
        or visible.filter(organizers=user).last()
        or visible.filter(licences__signatures__user=user).first()
    )
    return challenge.get_absolute_url() if challenge else reverse("home")
