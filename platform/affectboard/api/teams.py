from typing import Any

from django.http import Http404
from ninja import Router, Status

from ..challenges.access import find_challenge
from ..participation import invitations, teams
from ..participation.carrying import by_track
from ..participation.ledger import Ledger
from ..participation.models import Invitation, Team
from ..web.signed_in import SignedInRequest
from . import schemas
from .schemas import ERRORS

router = Router(tags=["Teams"])
TEAM = {200: schemas.Team, **ERRORS}
DONE = {200: schemas.Done, **ERRORS}


def _invitation(invitation: Invitation) -> dict[str, Any]:
    return {"id": invitation.pk, "email": invitation.email, "team": invitation.team.name}


def _team(team: Team) -> dict[str, Any]:
    ledger = Ledger(team)
    tracks = list(team.challenge.tracks.all())
    offers = (team.offers_made.all() | team.offers_received.all()).select_related("host", "guest")
    together = dict(invitations.offers_with_cost(team))
    return vars(team) | {
        "captain": team.captain.email if team.captain else "",
        "disqualified": team.disqualified_at is not None,
        "members": team.members(),
        "invitations": [_invitation(invitation) for invitation in team.invitations.all()],
        "merge_offers": [
            {"id": offer.pk, "host": offer.host.name, "guest": offer.guest.name}
            | {"spent_together": together.get(offer)}
            for offer in offers
        ],
        "attempts": [
            {"phase": phase.slug, "track": track.slug, "deadline": ledger.deadline(phase)}
            | {
                name: getattr(ledger.balance(phase, track), name)
                for name in ("used", "cap", "left", "left_today")
            }
            for phase in team.challenge.phases.all()
            for track in tracks
            if phase.has(track.slug)
        ],
        "carried": by_track(ledger.attempts),
        "ledger": ledger.lines(),
    }


@router.get("/challenges/{slug:slug}/team", response=TEAM)
def get_team(request: SignedInRequest, slug: str) -> Any:
    """Your team, its attempts and its ledger; 404 if you have none."""
    if (team := teams.team_of(request.user, find_challenge(request.user, slug))) is None:
        raise Http404
    return _team(team)


@router.post("/challenges/{slug:slug}/team", response={201: schemas.Team, **ERRORS})
def found_team(request: SignedInRequest, slug: str, data: schemas.TeamName) -> Any:
    """Create a team."""
    return Status(
        201, _team(teams.found_team(request.user, find_challenge(request.user, slug), data.name))
    )


@router.patch("/challenges/{slug:slug}/team", response=TEAM)
def describe_team(request: SignedInRequest, slug: str, data: schemas.TeamChanges) -> Any:
    """Set the team's method and links, or as captain its name."""
    return _team(
        teams.describe_team(request.user, find_challenge(request.user, slug), **data.model_dump())
    )


@router.post("/challenges/{slug:slug}/team/leave", response=DONE)
def leave_team(request: SignedInRequest, slug: str) -> Any:
    """Leave. What the team has spent so far also counts against your next team."""
    teams.leave_team(request.user, find_challenge(request.user, slug))
    return {"detail": "You have left the team."}


@router.post("/challenges/{slug:slug}/team/hand-over", response=DONE)
def hand_over(request: SignedInRequest, slug: str, data: schemas.Address) -> Any:
    """Make another member the captain."""
    teams.hand_over(request.user, find_challenge(request.user, slug), data.email)
    return {"detail": "The team has a new captain."}


@router.post("/challenges/{slug:slug}/team/dismiss", response=DONE)
def dismiss(request: SignedInRequest, slug: str, data: schemas.Address) -> Any:
    """As captain, remove a member."""
    teams.dismiss(request.user, find_challenge(request.user, slug), data.email)
    return {"detail": "The member is removed."}


@router.get(
    "/challenges/{slug:slug}/invitations", response={200: list[schemas.InvitationToYou], **ERRORS}
)
def list_invitations(request: SignedInRequest, slug: str) -> Any:
    """Invitations addressed to you, with the attempts that you would carry into each team."""
    found = invitations.invitations_with_cost(request.user, find_challenge(request.user, slug))
    return [_invitation(one) | {"carried": carried} for one, carried in found]


@router.post("/challenges/{slug:slug}/invitations", response={201: schemas.Invitation, **ERRORS})
def invite(request: SignedInRequest, slug: str, data: schemas.Invite) -> Any:
    """As captain, invite someone.

    With `accepts_spent` the team takes on attempts that they spent in another team.
    """
    invitation = invitations.invite(
        request.user, find_challenge(request.user, slug), data.email, data.accepts_spent
    )
    return Status(201, _invitation(invitation))


@router.post("/challenges/{slug:slug}/invitations/{int:id}/accept", response=TEAM)
def accept_invitation(request: SignedInRequest, slug: str, id: int) -> Any:
    """Join the team that invited you."""
    return _team(
        invitations.accept_invitation(request.user, find_challenge(request.user, slug), id)
    )


@router.delete("/challenges/{slug:slug}/invitations/{int:id}", response=DONE)
def drop_invitation(request: SignedInRequest, slug: str, id: int) -> Any:
    """Decline an invitation, or as captain withdraw one."""
    invitations.drop_invitation(request.user, find_challenge(request.user, slug), id)
    return {"detail": "The invitation is gone."}


@router.post("/challenges/{slug:slug}/merges", response={201: schemas.MergeOffer, **ERRORS})
def offer_merge(request: SignedInRequest, slug: str, data: schemas.TeamName) -> Any:
    """As captain, offer to take in the team of this name."""
    offer = invitations.offer_merge(request.user, find_challenge(request.user, slug), data.name)
    return Status(201, {"id": offer.pk, "host": offer.host.name, "guest": offer.guest.name})


@router.post("/challenges/{slug:slug}/merges/{int:id}/accept", response=TEAM)
def accept_merge(request: SignedInRequest, slug: str, id: int) -> Any:
    """As captain, accept an offer. It is refused if the combined attempts would pass a cap."""
    return _team(invitations.accept_merge(request.user, find_challenge(request.user, slug), id))


@router.delete("/challenges/{slug:slug}/merges/{int:id}", response=DONE)
def drop_merge(request: SignedInRequest, slug: str, id: int) -> Any:
    """As captain of either team, decline or withdraw an offer."""
    invitations.drop_merge(request.user, find_challenge(request.user, slug), id)
    return {"detail": "The offer is gone."}
