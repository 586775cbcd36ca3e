"""When each download is handed out. Organizers have them all from the start."""

from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from ..accounts.models import User
from ..runtime.errors import Denied
from .access import Viewer, is_organizer
from .models import Challenge, DataFile, Phase


class Release(NamedTuple):
    file: DataFile
    released: bool
    phase: Phase | None  # the first that will release it, if one is planned
    sealed: bool = False  # no phase releases it

    @property
    def when(self) -> str:
        """To follow "It is released"."""
        if self.sealed:
            return "only if the organizers decide so, since teams send code that runs on it here"
        if self.phase:
            return f"when the phase “{self.phase.title}” opens"
        return "with a phase that is not planned yet"

    @property
    def expected(self) -> tuple[bool, bool, datetime]:
        """To sort by: those with no phase come last, after those that follow the results."""
        if not self.phase:
            return True, True, timezone.now()
        return False, self.phase.post_challenge, self.phase.opens or timezone.now()


def is_sealed(file: DataFile, phases: list[Phase]) -> bool:
    """A file of the organizer's that waits for a phase on a sealed split may well be its inputs."""
    sealed = phases[0].challenge.sealed_splits if phases else []
    awaited = [phase.split for phase in phases if phase.slug == file.waits_for_phase]
    return any(file.holds_inputs_of(split) or (file.extra and split in awaited) for split in sealed)


def release_of(file: DataFile, phases: list[Phase]) -> Release:
    if is_sealed(file, phases):
        return Release(file, False, None, sealed=True)
    if not file.waits_for_split and not file.waits_for_phase:
        return Release(file, True, None)
    awaited = [
        phase
        for phase in phases
        if phase.split == file.waits_for_split or phase.slug == file.waits_for_phase
    ]
    released = any(phase.state() != "upcoming" for phase in awaited)
    chances = (Release(file, released, phase) for phase in awaited)
    return min(chances, key=lambda one: one.expected, default=Release(file, False, None))


def releases(challenge: Challenge) -> list[Release]:
    """Of the downloads in force."""
    phases = list(challenge.phases.all())
    files = DataFile.objects.filter(labels=challenge.labels_id or 0)
    return [release_of(file, phases) for file in files]


def files_for(viewer: Viewer, challenge: Challenge) -> tuple[list[DataFile], list[Release]]:
    """Those that the viewer can have now, and those that participants still wait for."""
    found, organizer = releases(challenge), is_organizer(viewer, challenge)
    available = [one.file for one in found if one.released or organizer]
    return available, [one for one in found if not one.released]


def require_released(file: DataFile, user: User, challenge: Challenge) -> None:
    release = release_of(file, list(challenge.phases.all()))
    if not release.released and not is_organizer(user, challenge):
        raise Denied(f"{file.name} is released {release.when}.")
