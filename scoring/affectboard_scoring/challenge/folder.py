"""A challenge folder."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ..contract.problems import EXAMPLES, ChallengeError, Problem, counted, listed, quoted
from ..data.paths import EACH_SPLIT
from ..tables.arrow import compute, to_numpy
from .corpus import Corpus
from .definition import PhaseDefinition
from .track import Track


def load_challenge(
    folder: str | os.PathLike[str],
    data: str | os.PathLike[str] | None = None,
    *,
    trust: bool = False,
) -> "Challenge":
    """Open a challenge folder, and return its `Challenge`.

    Files that the folder lacks are looked for in `data`, the folder of a corpus. If a track has a
    scorer of its own, scoring runs it only with `trust`, since it can do all that you can.
    """
    return Challenge(Path(folder), None if data is None else Path(data), trust)


class Challenge(Corpus):
    """An open challenge folder. `tracks` lists its tracks."""

    def __init__(self, folder: Path, data: Path | None = None, trust: bool = False) -> None:
        super().__init__(folder, data, trust)
        self.tracks = [Track(self, definition) for definition in self.definition.tracks]

    def track(self, slug: str) -> Track:
        """The `Track` with this slug. Raises `ChallengeError` if there is none."""
        for track in self.tracks:
            if track.slug == slug.casefold():
                return track
        fix = f"The tracks are: {listed(track.slug for track in self.tracks)}."
        raise ChallengeError(Problem("unknown_track", f"There is no track {quoted(slug)}", fix))

    def tracks_of(self, phase: PhaseDefinition) -> list[Track]:
        """Those that take entries in a phase."""
        return [track for track in self.tracks if not phase.tracks or track.slug in phase.tracks]

    def verify(self) -> None:
        """Read the whole folder, and raise `ChallengeError` with every fault that is found."""
        from .separation import verify_separation  # scoring a file starts sooner without it

        definition = self.definition
        texts = (definition.description, definition.eula)
        checks: list[Callable[[], object]] = [partial(self.text, path) for path in texts]
        checks.append(partial(verify_separation, self, self.tracks))
        for track in self.tracks:
            checks += [partial(_verify_items, track), partial(_verify_media, track)]
        for phase in definition.phases:
            checks += [partial(_verify_phase, track, phase) for track in self.tracks_of(phase)]
        problems: dict[str, Problem] = {}
        for check in checks:
            try:
                check()
            except ChallengeError as error:
                problems |= {str(problem): problem for problem in error.problems}
        if problems:
            raise ChallengeError(*problems.values())


def _verify_items(track: Track) -> None:
    """Every split reads. An id may recur only if each split has its own files and media."""
    for split in track.splits:
        track.labels_of(split)
    paths = [track.data.items or track.definition.labels, *track.media.values()]
    numbered = track.data.by_position and not track.media
    if numbered or all(EACH_SPLIT in path for path in paths):
        return
    uses = compute.value_counts(track.items.ids)
    repeated = compute.filter(uses.field("values"), to_numpy(uses.field("counts")) > 1)
    if len(repeated):
        cause = f"{paths[0]}: {counted(len(repeated), 'id is', 'ids are')} in more than one split"
        examples = repeated[:EXAMPLES].to_pylist()
        fix = "Keep one row for each id."
        raise ChallengeError(Problem("repeated_id", cause, fix, examples, len(repeated)))


def _verify_media(track: Track) -> None:
    """A few items may lack a file. If half of a split does, the path or the names are wrong."""
    for name, path in track.media.items():
        lacking = track.ids_without(name)
        by_split = (track.media_files(name, split) for split in track.splits)
        widely = any(0 < len(files) <= 2 * files.count(None) for files in by_split)
        # A recording in which nothing is said has an empty transcript.
        if widely or (lacking and name == "transcripts"):
            cause = f"{path} has no file for {counted(len(lacking), 'item', 'items')}"
            fix = "Name each after its item."
            problem = Problem("missing_file", cause, fix, lacking[:EXAMPLES], len(lacking))
            raise ChallengeError(problem)


def _verify_phase(track: Track, phase: PhaseDefinition) -> None:
    key = track.answer_key(phase.split)
    constant = np.nanmin(key.values, axis=1) == np.nanmax(key.values, axis=1)
    if key.values.shape[1] >= 10 and constant.all():
        cause = f"the {key.split} labels are all the same, like placeholders"
        fix = "Load the copy with the real labels."
        raise ChallengeError(Problem("no_labels", f"{track.definition.labels}: {cause}", fix))
    if phase.private_share:
        key.divide(phase.private_share, "")
