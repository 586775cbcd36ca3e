from dataclasses import dataclass

from django.db.models import Count, Q, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from ..challenges.access import Viewer, current_phase, find_challenge, visible_challenges
from ..challenges.models import Challenge, Phase, Track
from ..participation.invitations import invitations_to
from ..participation.ledger import Balance, Ledger
from ..participation.licences import Admission, admission_of
from ..participation.models import Team
from ..participation.teams import team_of
from ..web.challenge_pages import challenge_page
from ..web.paging import is_archived
from ..website.contents import Contents
from ..website.dates import KeyDate, extended_date, key_dates
from .podiums import published_phases, published_results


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
        .prefetch_related("phases", "tracks", "website", "pictures")
    )
    listed = []
    for one in found:
        phases = list(one.phases.all())
        listed.append((one, current_phase(phases), Contents(one), bool(published_phases(phases))))
    return render(request, "home.html", {"challenges": listed})


def _steps(
    viewer: Viewer, challenge: Challenge, signature: Admission, team: Team | None
) -> list[Step]:
    def url(name: str) -> str:
        return reverse(name, args=[challenge.slug])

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
            "Create or join a team",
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
    track: Track, phases: list[Phase], ledger: Ledger | None, may_submit: bool
) -> tuple[Phase | None, Balance | None]:
    """The track's own current phase, and what the team has left if that is open."""
    own = [phase for phase in phases if phase.has(track.slug)]
    if not own:
        return None, None
    phase = current_phase(own, extensions=ledger.extensions if ledger else None)
    if ledger and may_submit and _state(phase, ledger) == "open":
        return phase, ledger.balance(phase, track)
    return phase, None


def _state(phase: Phase, ledger: Ledger | None) -> str:
    return phase.state(extended_to=ledger.deadline(phase) if ledger else None)


def _extensions(phases: list[Phase], ledger: Ledger) -> list[KeyDate]:
    """The team's own deadlines, where it can still make use of them."""
    found = []
    for phase in phases:
        deadline = ledger.deadline(phase)
        if deadline and deadline != phase.closes and _state(phase, ledger) in ("open", "upcoming"):
            found.append(extended_date(phase, deadline))
    return found


@require_safe
def challenge(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_challenge(request.user, slug)
    prefetch_related_objects([found], "phases", "tracks")
    phases = list(found.phases.all())
    admission = admission_of(request.user, found)
    team = team_of(request.user, found)
    disqualified = bool(team and team.disqualified_at)
    ledger = Ledger(team) if team and not disqualified else None
    steps = _steps(request.user, found, admission, team)
    extensions = _extensions(phases, ledger) if ledger else []
    dates = key_dates(found, extensions)
    phase = current_phase(phases, extensions=ledger.extensions if ledger else None)
    specs = found.labels.specs if found.labels else {}
    most_announcements = None if is_archived(request) else 20
    return challenge_page(
        request,
        found,
        "challenges/front.html",
        steps=steps,
        next_step=next(step for step in steps if not step.done),
        disqualified=disqualified,
        phases=[(one, _state(one, ledger)) for one in phases],
        phase=phase,
        state=_state(phase, ledger),
        extensions=extensions,
        dates=dates,
        next_date=next((one for one in dates if not one.past), None),
        results=published_results(phases),
        team_count=found.teams.filter(captain__isnull=False).count(),
        tracks=[
            (track, specs[track.slug], *_standing(track, phases, ledger, admission.admitted))
            for track in found.tracks.all()
        ],
        takes_archives=ledger and admission.admitted and len(phase.own_tracks()) > 1,
        announcements=found.announcements.select_related("track")[:most_announcements],
    )
