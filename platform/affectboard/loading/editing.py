"""Edits made in the console. A reload of the folder keeps them."""

from typing import Any

from ..accounts.models import User
from ..challenges.changes import locked, log
from ..challenges.models import Challenge, Phase
from ..runtime.errors import Conflict
from ..runtime.text import clean_line
from .phases import delete_phase, rules_changed, save_phase


def _apply(row: Challenge | Phase, fields: dict[str, Any]) -> list[str]:
    if "title" in fields:
        fields["title"] = clean_line(fields["title"], "title")
    changed = [name for name, value in fields.items() if getattr(row, name) != value]
    for name in changed:
        setattr(row, name, fields[name])
    return changed


def challenge_values(challenge: Challenge) -> dict[str, Any]:
    """By the names that `edit_challenge` takes."""
    return vars(challenge) | {f"track_{track.pk}": track.title for track in challenge.tracks.all()}


def edit_challenge(organizer: User, challenge: Challenge, **fields: Any) -> None:
    """Changes the fields that are given. Those named track_ID are the tracks' titles."""
    if "description" in fields:
        fields["description"] = fields["description"].replace("\r\n", "\n")  # as browsers send it
    with locked(challenge):
        renamed = []
        for track in challenge.tracks.all():
            title = clean_line(fields.pop(f"track_{track.pk}", track.title), "track's title")
            if title != track.title:
                challenge.tracks.filter(pk=track.pk).update(title=title)
                renamed.append(f"title of {track.slug}")
        changed = _apply(challenge, fields)
        challenge.save(update_fields=changed)
        if changed or renamed:
            log(challenge, organizer, "edited the challenge", ", ".join(changed + renamed))


def edit_phase(organizer: User, challenge: Challenge, pk: int | None, **fields: Any) -> None:
    """Changes the fields that are given. Without `pk`, adds a phase."""
    with locked(challenge):
        phase = (
            challenge.phases.get(pk=pk)
            if pk
            else Phase(challenge=challenge, position=challenge.phases.count())
        )
        changed = _apply(phase, fields)
        save_phase(phase)
        rules_changed(challenge)
        values = ", ".join(f"{name} {getattr(phase, name)}" for name in changed)
        log(
            challenge,
            organizer,
            "edited a phase" if pk else "added a phase",
            f"{phase.slug}: {values or 'no change'}",
        )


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
        log(challenge, organizer, "removed a phase", phase.slug)
