"""A team's choice of the entry that counts, in a phase that leaves it to the team."""

from django.utils import timezone

from ..accounts.models import User
from ..challenges.changes import boards_changed, locked, log
from ..challenges.models import Phase
from ..participation.ledger import Ledger
from ..participation.teams import TEAM_CHANGES, require_team
from ..runtime.errors import Conflict, Denied
from .models import STANDING, Submission


def choose(user: User, submission: Submission) -> None:
    challenge = submission.phase.challenge
    TEAM_CHANGES.spend(user.pk)
    with locked(challenge):
        submission.refresh_from_db(fields=["team", "status"])
        team = require_team(user, challenge)
        phase = challenge.phases.get(pk=submission.phase_id)
        if submission.team_id != team.pk:
            raise Denied("Only a team itself chooses its entry.")
        if phase.counts != Phase.Counts.CHOSEN:
            raise Conflict(f"In this phase {phase.get_counts_display().lower()} counts.")
        if submission.status not in STANDING:
            raise Conflict("A failed submission cannot count.")
        Ledger(team).require_open(phase, timezone.now())
        team.submissions.filter(phase=phase, track=submission.track).update(chosen=False)
        submission.chosen = True
        submission.save(update_fields=["chosen"])
        log(challenge, user, "chose an entry", f"{team.name}: submission {submission.pk}")
        boards_changed.send(
            None, challenge=challenge, phase_id=phase.pk, track_id=submission.track_id
        )
