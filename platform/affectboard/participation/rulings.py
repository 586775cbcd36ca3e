"""An organizer's decisions about a team. Each has a reason, which the team reads in its ledger."""

from datetime import datetime

from django.utils import timezone

from ..accounts.models import User
from ..challenges.changes import boards_changed, locked, log, notify, what_changed
from ..challenges.models import Phase, Track
from ..runtime.errors import Conflict, Invalid
from ..runtime.text import clean_line, utc_text
from .ledger import Ledger, describe
from .models import Ruling, Team
from .teams import team_page


def grant_attempts(
    organizer: User, team: Team, phase: Phase, track: Track | None, attempts: int, reason: str
) -> None:
    if phase.cap is None:
        raise Invalid(f"The phase “{phase.title}” has no cap to raise.")
    _rule(
        organizer,
        Ruling(team=team, kind=Ruling.Kind.ATTEMPTS, phase=phase, track=track, attempts=attempts),
        reason,
    )


def extend_deadline(
    organizer: User, team: Team, phase: Phase, closes: datetime, reason: str
) -> None:
    if phase.closes is None or closes < phase.closes:
        raise Invalid(f"The phase “{phase.title}” has a later deadline than that, or none.")
    _rule(
        organizer, Ruling(team=team, kind=Ruling.Kind.DEADLINE, phase=phase, closes=closes), reason
    )


def extend_paper_deadline(organizer: User, team: Team, closes: datetime, reason: str) -> None:
    common = team.challenge.paper_deadline
    if common is None:
        raise Invalid("This challenge asks for no papers.")
    if closes < common:
        raise Invalid(f"Choose a time after {utc_text(common)}, when all teams' papers are due.")
    _rule(organizer, Ruling(team=team, kind=Ruling.Kind.PAPER_DEADLINE, closes=closes), reason)


def withdraw(organizer: User, grant: Ruling, reason: str) -> None:
    """Take back extra attempts or an extension. What the team has sent meanwhile stays spent."""
    with locked(grant.team.challenge):
        grant.refresh_from_db()  # a merge may have moved it
        if grant not in Ledger(grant.team).grants:
            raise Conflict("That is no grant, or it has already been withdrawn.")
        withdrawal = Ruling(
            team=grant.team,
            kind=Ruling.Kind.WITHDRAWN,
            withdraws=grant,
            phase=grant.phase,
            track=grant.track,
            attempts=grant.attempts,
            closes=grant.closes,
        )
        _rule(organizer, withdrawal, reason)


def set_disqualified(organizer: User, team: Team, disqualified: bool, reason: str) -> None:
    with locked(team.challenge):
        team.refresh_from_db(fields=["disqualified_at"])
        if bool(team.disqualified_at) == disqualified:
            raise Conflict("That has already been done.")
        team.disqualified_at = timezone.now() if disqualified else None
        team.save(update_fields=["disqualified_at"])
        kind = Ruling.Kind.DISQUALIFIED if disqualified else Ruling.Kind.REINSTATED
        _rule(organizer, Ruling(team=team, kind=kind), reason)
        boards_changed.send(None, challenge=team.challenge)


def _limits(ruling: Ruling) -> dict[str, object]:
    """The team's deadline and caps in the ruling's phase."""
    if (phase := ruling.phase) is None:
        return {}
    ledger = Ledger(ruling.team)
    caps = {f"cap on {one.slug}": ledger.balance(phase, one).cap for one in phase.own_tracks()}
    return {"deadline": ledger.deadline(phase), **caps}


def _rule(organizer: User, ruling: Ruling, reason: str) -> None:
    team = ruling.team
    challenge = ruling.team.challenge
    ruling.reason = clean_line(reason, "reason", 1000)
    with locked(challenge):
        if ruling.phase and challenge.phases.get(pk=ruling.phase.pk).published_at:
            raise Conflict(f"The results of “{ruling.phase.title}” are published.")
        before = _limits(ruling)
        ruling.save()
        what = describe(ruling) + "".join(
            f", {part}" for part in (ruling.phase, ruling.track) if part
        )
        if effect := what_changed(before, _limits(ruling)):
            what += f" ({effect})"
        log(challenge, organizer, "ruled on a team", f"{team.name}: {what}. {ruling.reason}")
        text = f"{what}.\n\nReason: {ruling.reason}"
        subject = f"A decision about {team.name}"
        notify(challenge, team.members(), subject, text, team_page(challenge))
