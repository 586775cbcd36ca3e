"""A challenge's files: where they lie, which items there are, and each item's media."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..contract.problems import ChallengeError, Problem, in_challenge_file
from ..data.items import Items, add_details, read_items
from ..tables.ids import UNKNOWN
from ..tables.unpack import is_litter
from .definition_file import FILE_NAME, read_definition, read_text


class Corpus:
    """It reads each file when it is first needed, and keeps it."""

    def __init__(self, folder: Path, data: Path | None = None) -> None:
        self.folder = folder.parent if folder.name == FILE_NAME else folder
        self.roots = [self.folder, data] if data else [self.folder]
        self.definition = read_definition(self.folder)
        self._media: dict[str, list[Path | None]] = {}

    def has(self, path: str) -> bool:
        """False only for an optional path that is absent."""
        return path not in self.definition.data.optional or any(
            (root / path).exists() for root in self.roots
        )

    def locate(self, path: str) -> Path:
        """Where a path of the definition lies: in the folder, or else in the corpus's."""
        for root in self.roots:
            if (root / path).exists():
                return root / path
        mend = f"Correct the path in {FILE_NAME}, or name the corpus's folder with --data."
        raise ChallengeError(Problem("missing_file", f"{path} does not exist", mend))

    def text(self, path: str | None) -> str:
        """A text file of the folder; empty for None."""
        if path is None:
            return ""
        with in_challenge_file(path):
            return read_text(self.locate(path))

    @cached_property
    def items(self) -> Items:
        """All items, with their splits, groups and attributes."""
        data = self.definition.data
        with in_challenge_file(data.items):
            items = read_items(
                self.locate(data.items), data.id, data.described_by, bool(data.details)
            )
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
