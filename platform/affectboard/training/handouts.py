"""Which of a baseline's files someone gets now. None comes before the data that it is made from."""

from typing import Any, cast

from django.http import Http404

from affectboard_baselines import KIT_FILE, SCORES_FILE
from affectboard_scoring.contract.splits import VALIDATION

from ..challenges.access import Viewer, is_organizer
from ..challenges.models import LabelVersion, Track
from ..challenges.releases import Release, releases
from ..runtime.errors import Denied
from .models import BaselineRun

_VALIDATION_PREDICTIONS = f"{VALIDATION}.csv"
# Any other file may hold something of the test inputs, as features do and a record's notes.
_TRAINED = ("weights.safetensors", KIT_FILE)
_WITHOUT_TEST_INPUTS = (*_TRAINED, _VALIDATION_PREDICTIONS, "explanation.json")


def takes_code(track: Track) -> bool:
    return any(one.takes_code and one.has(track.slug) for one in track.challenge.phases.all())


class Handouts:
    def __init__(self, run: BaselineRun, viewer: Viewer) -> None:
        challenge = run.track.challenge
        self._labels = cast(LabelVersion, challenge.labels)
        self._organizer = is_organizer(viewer, challenge)
        self.takes_code = takes_code(run.track)
        self._unreleased = [
            one for one in releases(challenge) if not (one.released or one.file.extra)
        ]
        offered = {name: file for name, file in sorted(run.files.items()) if self._offers(name)}
        # What participants still wait for. Organizers have it among `files` as well.
        self.waiting = {name: awaited for name in offered if (awaited := self._awaited(name))}
        self.files: dict[str, dict[str, Any]] = {
            name: file
            for name, file in offered.items()
            if self._organizer or name not in self.waiting
        }

    @property
    def kit(self) -> dict[str, Any] | None:
        return self.files.get(KIT_FILE)

    @property
    def kit_waits_for(self) -> Release | None:
        return self.waiting.get(KIT_FILE)

    @property
    def shows_notes(self) -> bool:
        """They name faulty clips of every split."""
        return self._organizer or not self._unreleased

    def require(self, name: str) -> dict[str, Any]:
        if name in self.waiting:
            self.require_released(name)
        if name not in self.files:
            raise Http404
        return self.files[name]

    def require_released(self, name: str) -> None:
        if not self._organizer and (awaited := self._awaited(name)):
            raise Denied(f"This is made from data that is released {awaited.when}.")

    def _offers(self, name: str) -> bool:
        """Beside their public score, predictions on withheld labels would be a free attempt."""
        if name == _VALIDATION_PREDICTIONS:
            return not self._labels.withholds(VALIDATION)
        if name == KIT_FILE:
            return self.takes_code
        if name == SCORES_FILE:
            return False
        return not name.endswith(".csv") and not name.startswith("explanation")

    def _awaited(self, name: str) -> Release | None:
        """The last of the downloads that it waits for."""
        needed = self._unreleased
        if name in _WITHOUT_TEST_INPUTS:
            needed = [one for one in needed if not self._holds_test_inputs(one)]
        if name in _TRAINED and self._labels.withholds(VALIDATION):  # it is a test set, then
            needed = [one for one in needed if not one.file.is_of(VALIDATION)]
        return max(needed, key=lambda one: one.expected, default=None)

    def _holds_test_inputs(self, release: Release) -> bool:
        file = release.file
        if file.waits_for_split:
            return file.waits_for_split != VALIDATION
        splits = {split for spec in self._labels.specs.values() for split in spec.splits}
        return any(map(file.is_of, splits - {VALIDATION}))
