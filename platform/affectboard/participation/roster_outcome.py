"""What a roster's row comes to, and the words for it."""

from dataclasses import dataclass

from ..accounts.models import User
from ..challenges.models import Challenge
from .models import Team
from .roster_file import Row

WELCOME = "You are enrolled"
_ADMISSIONS = {
    "unsigned": "Admit",
    "pending": "Admit, in place of the signature that waits",
    "admitted": "Already admitted",
    "outdated": "Must sign the new licence themselves",
}


@dataclass(frozen=True)
class Enrolled:
    row: Row
    user: User
    state: str  # of the person's admission, before this row
    team: Team | None
    placement: str  # what the row does about a team, in words

    @property
    def admission(self) -> str:
        return _ADMISSIONS[self.state]

    @property
    def must_sign_again(self) -> bool:
        """A roster vouches for the licence of its day, not for a later one."""
        return self.state == "outdated"


def summary(enrolled: list[Enrolled]) -> str:
    outdated = {one.user for one in enrolled if one.must_sign_again}
    admitted = {one.user for one in enrolled} - outdated
    teams = {one.team for one in enrolled if one.team}
    text = f"Admitted: {len(admitted)}. Teams: {len(teams)}."
    if outdated:
        text += f" Must sign the new licence themselves: {len(outdated)}."
    return text


def staying(team: Team | None, named: bool) -> str:
    if team is None:
        return "No team"
    return f"Already in “{team}”" if named else f"Stays in “{team}”"


def joining(team: Team) -> str:
    """Said before the person joins."""
    if team.captain is None:
        return f"Create “{team}” as its captain"
    return f"Add to “{team}”, led by {team.captain.email}"


def welcome(challenge: Challenge, how_to_sign_in: str) -> str:
    later = " You get another mail when the challenge opens." if challenge.draft else ""
    return f"An organizer has admitted you.{later}{how_to_sign_in}"
