"""Edits made in the console. A reload of the folder keeps them."""

from typing import Any

from ..accounts.models import User
from ..challenges.changes import locked, log, what_changed
from ..challenges.models import Challenge, Phase
from ..leaderboards.rebuilding import rank_now
from ..runtime.appearance import clean_name
from ..runtime.errors import Conflict
from .phases import board_rules, delete_phase, rules_changed, save_phase


def _apply(row: Challenge | Phase, fields: dict[str, Any]) -> str:
    """Returns in words what changed."""
    if "title" in fields:
        fields["title"] = clean_name(fields["title"], "title")
    changes = what_changed(vars(row), fields)
    for name, value in fields.items():
        setattr(row, name, value)
    return changes


def challenge_values(challenge: Challenge) -> dict[str, Any]:
    """By the names that `edit_challenge` takes."""
    return vars(challenge) | {f"track_{track.pk}": track.title for track in challenge.tracks.all()}


def edit_challenge(organizer: User, challenge: Challenge, **fields: Any) -> None:
    """Changes the fields that are given. Those named track_ID are the tracks' titles."""
    if "description" in fields:
        fields["description"] = fields["description"].replace("\r\n", "\n")  # as browsers send it
    with locked(challenge):
        changes = []
        for track in challenge.tracks.all():
            title = clean_name(fields.pop(f"track_{track.pk}", track.title), "track's title")
            if title != track.title:
                challenge.tracks.filter(pk=track.pk).update(title=title)
                changes.append(f"title of the track {track.slug} from “{track}” to “{title}”")
        changes.append(_apply(challenge, fields))
        challenge.save(update_fields=list(fields))
        if detail := "; ".join(filter(None, changes)):
            log(challenge, organizer, "edited the challenge", detail)


def edit_phase(organizer: User, challenge: Challenge, pk: int | None, **fields: Any) -> None:
    """Changes the fields that are given. Without `pk`, adds a phase."""
    with locked(challenge):
        phase = (
            challenge.phases.get(pk=pk)
            if pk
            else Phase(challenge=challenge, position=challenge.phases.count())
        )
        before = board_rules(challenge)
        changes = _apply(phase, fields)
        save_phase(phase)
        if pk and "takes" in fields:
            changes += _bring_along(phase)
        rules_changed(challenge, rank=False)
        if board_rules(challenge) != before:
            rank_now(challenge, only=phase)
        if changes:
            action = "edited a phase" if pk else "added a phase"
            log(challenge, organizer, action, f"{phase.slug}: {changes}")


def _bring_along(phase: Phase) -> str:
    """Phases on one withheld split take the same, so they cannot be changed one by one."""
    alike = phase.challenge.phases.filter(
        split=phase.split, withholds_labels=True, published_at=None
    )
    others = list(alike.exclude(takes=phase.takes))
    for other in others:
        other.takes, other.shows_run_time = phase.takes, False
        try:
            save_phase(other)
        except Conflict as conflict:
            raise Conflict(f"The phase {other.slug} has the same split. {conflict}") from None
    return "".join(f"; {other.slug} now takes {phase.takes} too" for other in others)


def remove_phase(organizer: User, phase: Phase) -> None:
    challenge = phase.challenge
    with locked(challenge):
        if challenge.phases.count() == 1:
            raise Conflict("A challenge needs at least one phase.")
        delete_phase(challenge.phases.get(pk=phase.pk))
        challenge.loaded["removed_phases"] = [
            *challenge.loaded.get("removed_phases", []),
            phase.slug,
        ]
        challenge.save(update_fields=["loaded"])
        log(challenge, organizer, "removed a phase", f"{phase.slug}: “{phase}”")
