"""A challenge folder."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..contract.problems import (
    EXAMPLES,
    ChallengeError,
    Problem,
    counted,
    listed,
    quoted,
)
from .corpus import Corpus
from .track import Track


def load_challenge(
    folder: str | os.PathLike[str], data: str | os.PathLike[str] | None = None
) -> "Challenge":
    """Open a challenge folder. Files that it lacks are looked for in `data`, the folder of a corpus."""
    return Challenge(Path(folder), None if data is None else Path(data))


class Challenge(Corpus):
    """A corpus with its tracks. `verify` reads all its files."""

    def __init__(self, folder: Path, data: Path | None = None) -> None:
        super().__init__(folder, data)
        self.tracks = [Track(self, definition) for definition in self.definition.tracks]

    def track(self, slug: str) -> Track:
        """The track with this slug, or `ChallengeError`."""
        for track in self.tracks:
            if track.slug == slug.casefold():
                return track
        mend = f"The tracks are: {listed(track.slug for track in self.tracks)}."
        raise ChallengeError(Problem("unknown_track", f"There is no track {quoted(slug)}", mend))

    def verify(self) -> None:
        """Raise `ChallengeError` with all that stands in the way of running this challenge."""
        definition = self.definition
        checks: list[Callable[[], object]] = [partial(self.text, definition.description)]
        checks += [partial(self.text, definition.eula), self._verify_separation]
        checks += [partial(self._verify_media, name) for name in self.media]
        for track in self.tracks:
            checks += [
                partial(track.verify, phase.split, phase.private_share)
                for phase in definition.phases
            ]
        problems: dict[str, Problem] = {}
        for check in checks:
            try:
                check()
            except ChallengeError as error:
                problems |= {str(problem): problem for problem in error.problems}
        if problems:
            raise ChallengeError(*problems.values())

    def _verify_media(self, name: str) -> None:
        if lacking := [place for place, file in enumerate(self.media_files(name)) if file is None]:
            cause = f"{self.media[name]} has no file for {counted(len(lacking), 'item', 'items')}"
            examples = self.items.ids.take(lacking[:EXAMPLES]).to_pylist()
            raise ChallengeError(
                Problem("missing_file", cause, "Name each after its item.", examples, len(lacking))
            )

    def _verify_separation(self) -> None:
        """Participants get the media and the texts as they are, so labels must not lie among them."""
        data = self.definition.data
        secret = [track.definition.labels for track in self.tracks] + [data.items, data.details]
        given = [*self.media.values(), self.definition.description, self.definition.eula]
        for path in filter(None, given):
            if any(Path(path).is_relative_to(other) for other in filter(None, secret)):
                cause = (
                    f"{path} is given to participants, but is or lies in a place that holds labels"
                )
                raise ChallengeError(Problem("exposed_labels", cause, "Keep the labels apart."))
