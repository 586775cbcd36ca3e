"""A challenge folder."""

import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from .definition_file import FILE_NAME, read_definition, read_text
from ..tables.ids import UNKNOWN
from ..tables.unpack import is_litter
from ..data.items import Items, add_details, read_items
from ..contract.problems import EXAMPLES, ChallengeError, Problem, counted, in_challenge_file, listed, quoted
from .track import Track


def load_challenge(
    folder: str | os.PathLike[str], data: str | os.PathLike[str] | None = None
) -> "Challenge":
    """Open a challenge folder. Files that it lacks are looked for in `data`, the folder of a corpus."""
    return Challenge(Path(folder), None if data is None else Path(data))


class Challenge:
    """Reads each file when it is first needed, and keeps it. `verify` reads them all."""

    def __init__(self, folder: Path, data: Path | None = None) -> None:
        self.folder = folder.parent if folder.name == FILE_NAME else folder
        self.roots = [self.folder, *([data] if data else [])]
        self.definition = read_definition(self.folder)
        self.tracks = [Track(self, definition) for definition in self.definition.tracks]
        self._media: dict[str, list[Path | None]] = {}

    def track(self, slug: str) -> Track:
        for track in self.tracks:
            if track.slug == slug.casefold():
                return track
        mend = f"The tracks are: {listed(track.slug for track in self.tracks)}."
        raise ChallengeError(Problem("unknown_track", f"There is no track {quoted(slug)}", mend))

    def has(self, path: str) -> bool:
        """False only for an optional path that is absent."""
        return path not in self.definition.data.optional or any(
            (root / path).exists() for root in self.roots
        )

    def locate(self, path: str) -> Path:
        for root in self.roots:
            if (root / path).exists():
                return root / path
        mend = f"Correct the path in {FILE_NAME}, or name the corpus's folder with --data."
        raise ChallengeError(Problem("missing_file", f"{path} does not exist", mend))

    def text(self, path: str | None) -> str:
        if path is None:
            return ""
        with in_challenge_file(path):
            return read_text(self.locate(path))

    @cached_property
    def items(self) -> Items:
        data = self.definition.data
        with in_challenge_file(data.items):
            items = read_items(self.locate(data.items), data)
        if data.details and self.has(data.details):
            with in_challenge_file(data.details):
                add_details(items, self.locate(data.details))
        return items

    @property
    def media(self) -> dict[str, str]:
        """The folders of audio, transcripts and features that are present, by name."""
        return {name: path for name, path in self.definition.data.media.items() if self.has(path)}

    def media_files(self, name: str) -> list[Path | None]:
        """Each item's file in one of `media`, in the items' order. Other files there are ignored."""
        if name not in self._media:
            self._media[name] = self._match_media(self.media[name])
        return self._media[name]

    def _match_media(self, path: str) -> list[Path | None]:
        folder = self.locate(path)
        if not folder.is_dir():
            raise ChallengeError(Problem("missing_file", f"{path} is not a folder"))
        names = sorted(
            entry.name
            for entry in os.scandir(folder)
            if entry.is_file() and not is_litter(entry.name)
        )
        places = self.items.index.locate(pa.array(names, pa.string()))
        by_stem = self.items.index.locate(
            pa.array([name.rpartition(".")[0] for name in names], pa.string())
        )
        files: list[Path | None] = [None] * len(self.items.ids)
        for name, place in zip(
            names, np.where(by_stem == UNKNOWN, places, by_stem).tolist(), strict=True
        ):
            if place == UNKNOWN:
                continue
            if earlier := files[place]:
                cause = f"{path} has two files for one item: {earlier.name} and {name}"
                raise ChallengeError(Problem("several_files", cause, "Keep one."))
            files[place] = folder / name
        return files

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
