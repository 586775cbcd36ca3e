"""Find a challenge and its parts for a viewer."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from affectboard_scoring.contract.problems import listed, quoted

from ..accounts.models import User
from ..runtime.errors import Denied, Invalid, Missing
from .models import Challenge, Phase, Track

Viewer = User | AnonymousUser
Part = TypeVar("Part", Track, Phase)


def is_organizer(viewer: Viewer, challenge: Challenge) -> bool:
    links = Challenge.organizers.through.objects
    return (
        viewer.is_authenticated
        and links.filter(challenge_id=challenge.pk, user_id=viewer.pk).exists()
    )


def visible_challenges(viewer: Viewer) -> QuerySet[Challenge]:
    own = Challenge.organizers.through.objects.filter(user_id=viewer.pk or 0).values("challenge")
    return Challenge.objects.filter(Q(draft=False) | Q(pk__in=own)).order_by("-pk")


def find_challenge(viewer: Viewer, slug: str) -> Challenge:
    """A draft exists only for its organizers."""
    challenge = Challenge.objects.filter(slug=slug).first()
    if challenge is None or (challenge.draft and not is_organizer(viewer, challenge)):
        raise Missing(f"There is no challenge “{slug}” here.")
    return challenge


def require_visible(viewer: Viewer, challenge: Challenge) -> Challenge:
    if challenge.draft and not is_organizer(viewer, challenge):
        raise Http404
    return challenge


def _named(parts: Sequence[Part], slug: str, what: str) -> Part:
    for part in parts:
        if part.slug == slug.lower():
            return part
    raise Missing(
        f"There is no {what} {quoted(slug)}. "
        f"The {what}s are: {listed(part.slug for part in parts)}."
    )


def find_track(challenge: Challenge, slug: str) -> Track:
    return _named(list(challenge.tracks.all()), slug, "track")


def named_phase(phases: Sequence[Phase], slug: str) -> Phase:
    return _named(phases, slug, "phase")


def phases_of(track: Track) -> list[Phase]:
    """Those that have the track; `Missing` if none does."""
    phases = [phase for phase in track.challenge.phases.all() if phase.has(track.slug)]
    if not phases:
        raise Missing(f"No phase has the track “{track.title}” yet.")
    return phases


def phase_for(
    track: Track,
    slug: str = "",
    at: datetime | None = None,
    extensions: dict[int, datetime] | None = None,
) -> Phase:
    """The named phase, or else the track's current one."""
    if not slug:
        return current_phase(phases_of(track), at, extensions)
    phase = named_phase(list(track.challenge.phases.all()), slug)
    if not phase.has(track.slug):
        raise Missing(f"The phase “{phase.title}” does not have the track “{track.title}”.")
    return phase


def current_phase(
    phases: Sequence[Phase],
    at: datetime | None = None,
    extensions: dict[int, datetime] | None = None,
) -> Phase:
    """The open phase; of several, the competition's own.

    With none open, the one that closed last, or opens next.
    """
    at = at or timezone.now()
    states = {phase: phase.state(at, (extensions or {}).get(phase.pk)) for phase in phases}
    if open_now := [phase for phase in phases if states[phase] == "open"]:
        return min(open_now, key=lambda phase: (not phase.on_test_set, phase.post_challenge))
    if past := [phase for phase in phases if states[phase] != "upcoming"]:
        return max(past, key=lambda phase: (phase.on_test_set, phase.closes or at))
    return min(phases, key=lambda phase: phase.opens or at)


def board_phase(phases: Sequence[Phase], slug: str) -> Phase:
    """The phase whose board to show. Once results are out, they are what visitors come for."""
    tests = [phase for phase in phases if phase.on_test_set and not phase.post_challenge]
    begun = [phase for phase in tests if phase.state() != "upcoming"]
    return named_phase(phases, slug) if slug else current_phase(begun or phases)


def challenge_named(slug: str) -> Challenge:
    """For commands, whose operator sees every challenge."""
    if challenge := Challenge.objects.filter(slug=slug).first():
        return challenge
    loaded = ", ".join(Challenge.objects.order_by("slug").values_list("slug", flat=True)) or "none"
    raise Invalid(f"There is no challenge “{slug}”. Loaded are: {loaded}.")


def organized_challenge(user: User, slug: str) -> Challenge:
    challenge = find_challenge(user, slug)
    if not is_organizer(user, challenge):
        raise Denied("Only this challenge's organizers can do that.")
    return challenge
