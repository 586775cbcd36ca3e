from dataclasses import dataclass

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from ..challenges.access import Viewer, current_phase, find_challenge, visible_challenges
from ..challenges.models import Challenge, Phase, Track
from ..participation.invitations import invitations_to
from ..participation.ledger import Balance, Ledger
from ..participation.licences import admission_of
from ..participation.teams import team_of
from ..web.challenge_pages import challenge_page


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    url: str
    action: str
    hint: str


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    teams = Count("teams", filter=Q(teams__captain__isnull=False))
    found = (
        visible_challenges(request.user)
        .annotate(team_count=teams)
        .prefetch_related("phases", "tracks")
    )
    return render(
        request,
        "home.html",
        {"challenges": [(one, current_phase(list(one.phases.all()))) for one in found]},
    )


def _steps(viewer: Viewer, challenge: Challenge) -> list[Step]:
    def url(name: str) -> str:
        return reverse(name, args=[challenge.slug])

    signature = admission_of(viewer, challenge)
    team = team_of(viewer, challenge)
    invitation = invitations_to(viewer, challenge).first() if viewer.is_authenticated else None
    sign_up = f"{reverse('account_signup')}?{urlencode({'next': challenge.get_absolute_url()})}"
    return [
        Step(
            "Create an account",
            viewer.is_authenticated,
            sign_up,
            "Sign up",
            "It takes a name and an e-mail address.",
        ),
        Step(
            "Sign the licence",
            signature.admitted,
            url("licence"),
            "Read and sign" if signature.may_sign else "See your signature",
            signature.obstacle
            if signature.signature
            else "It opens the data to you. Each member signs for themself.",
        ),
        Step(
            "Found or join a team",
            team is not None,
            url("team"),
            "Choose a team",
            f"“{invitation.team.name}” has invited you."
            if invitation
            else "A team of one is fine.",
        ),
        Step(
            "Send predictions",
            False,
            url("submissions"),
            "Submit a file",
            "Checking a file is free, and comes first.",
        ),
    ]


def _standing(
    track: Track, phases: list[Phase], ledger: Ledger | None
) -> tuple[Phase | None, Balance | None]:
    """The track's own current phase, and what the team has left if that is open."""
    own = [phase for phase in phases if phase.has(track.slug)]
    if not own:
        return None, None
    phase = current_phase(own, extensions=ledger.extensions if ledger else None)
    if ledger and phase.state(extended_to=ledger.deadline(phase)) == "open":
        return phase, ledger.balance(phase, track)
    return phase, None


@require_safe
def challenge(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_challenge(request.user, slug)
    phases = list(found.phases.all())
    team = team_of(request.user, found)
    steps = _steps(request.user, found)
    ledger = Ledger(team) if team else None
    phase = current_phase(phases, extensions=ledger.extensions if ledger else None)
    specs = found.labels.specs if found.labels else {}
    return challenge_page(
        request,
        found,
        "challenges/front.html",
        steps=steps,
        next_step=next(step for step in steps if not step.done),
        phases=phases,
        phase=phase,
        state=phase.state(extended_to=ledger.deadline(phase) if ledger else None),
        tracks=[
            (track, specs[track.slug], *_standing(track, phases, ledger))
            for track in found.tracks.all()
        ],
        takes_archives=ledger and len(phase.own_tracks()) > 1,
        announcements=found.announcements.select_related("track")[:20],
    )
