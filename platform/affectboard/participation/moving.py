"""An organizer takes a member out of a team, and may put them into another.

It is a leaving and a joining like any other, so the person carries what their team has spent.
"""

from dataclasses import dataclass

from django.db import transaction

from ..accounts.models import User
from ..challenges.changes import locked, log, notify
from ..runtime.errors import Conflict, Invalid
from ..runtime.text import clean_line
from .carrying import Carried, by_track, in_words
from .ledger import carried_by
from .models import Ruling, Team
from .teams import add_member, remove_member, team_page, tell_of_departure


@dataclass(frozen=True)
class Move:
    carried: list[Carried]  # into the new team, or else into whichever comes next
    takes_entries: bool
    new_captain: User | None  # of the team that is left


def _carry_out(team: Team, member: User, target: Team | None) -> Move:
    team.refresh_from_db()
    if not team.members().filter(pk=member.pk).exists():
        raise Conflict(f"{member.name} is no longer in “{team}”.")
    if target == team:
        raise Invalid(f"{member.name} is in “{team}” already.")
    was_captain = team.captain_id == member.pk
    remove_member(team, member)
    takes_entries = team.captain is None and team.submissions.exists()
    if target is None:
        attempts = carried_by(member, team.challenge)
    else:
        target.refresh_from_db()
        if target.captain_id is None:
            raise Conflict(f"Everyone has left “{target}”.")
        attempts = add_member(target, member)
    return Move(by_track(attempts), takes_entries, team.captain if was_captain else None)


def preview_move(team: Team, member: User, target: Team | None) -> Move:
    """What `move_member` would do, or its refusal."""
    with locked(team.challenge), transaction.atomic():
        move = _carry_out(team, member, target)
        transaction.set_rollback(True)
    return move


def move_member(
    organizer: User, team: Team, member: User, target: Team | None, reason: str
) -> Move:
    """Without a target, the person is left with no team."""
    challenge = team.challenge
    reason = clean_line(reason, "reason", 1000)
    with locked(challenge):
        move = _carry_out(team, member, target)
        carried = f"Carried attempts: {in_words(move.carried)}."
        why = f"\n\nReason: {reason}"
        page = team_page(challenge)
        team.rulings.create(kind=Ruling.Kind.MEMBER_REMOVED, reason=reason)
        tell_of_departure(
            team, f"An organizer took {member.name} out of the team.", move.new_captain, why
        )
        if target:
            target.rulings.create(kind=Ruling.Kind.MEMBER_ADDED, reason=reason)
            text = f"An organizer moved {member.name} from “{team}” to “{target}”. {carried}{why}"
            notify(challenge, target.members(), f"{member.name} is now in {target}", text, page)
            action, places = "moved a member", f"from {team} to {target}"
        else:
            text = f"An organizer removed you from “{team}”. {carried}{why}"
            notify(challenge, [member], f"You are no longer in {team}", text, page)
            action, places = "removed a member", f"from {team}"
        log(challenge, organizer, action, f"{places}. {carried} {reason}", member)
    return move
