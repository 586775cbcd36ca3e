"""The files of a challenge folder that no download holds as they are."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from affectboard_scoring import Challenge
from affectboard_scoring.challenge.definition_file import FILE_NAME
from affectboard_scoring.challenge.participants_copy import LEGAL_FILES
from affectboard_scoring.tables.members import is_litter

_DEEPEST = 6  # folders; it also ends a loop of links


def tables_of(challenge: Challenge) -> dict[str, Path]:
    """Those of labels, items and details, by their paths in the folder."""
    data_paths: set[str] = set()
    for track in challenge.tracks:
        splits = track.item_list.splits
        for path in (track.definition.labels, track.data.items, track.data.details):
            if path and challenge.paths.exists(path, splits):
                data_paths.update(*challenge.paths.by_split(path, splits).values())
    found = (one for path in data_paths for one in _files_at(path, challenge.paths.locate(path)))
    return dict(sorted(found))


def _files_at(path: str, place: Path) -> Iterator[tuple[str, Path]]:
    if place.is_file():
        yield Path(path).as_posix(), place
        return
    for depth in range(1, _DEEPEST + 1):  # rglob would not follow links
        for file in place.glob("/".join("*" * depth)):
            inside = file.relative_to(place)
            if file.is_file() and not is_litter(inside.as_posix()):
                yield (path / inside).as_posix(), file


def scorers_of(challenge: Challenge) -> dict[str, Path]:
    """The tracks' own scorers, with the files that come along."""
    return {path: file for track in challenge.tracks for path, file in track.scorer_paths.items()}


def texts_of(challenge: Challenge, shown: Iterable[str]) -> dict[str, Path]:
    """The definition, the terms, and the pages and pictures that the site shows."""
    definition = challenge.definition
    legal = [name for name in LEGAL_FILES if (challenge.folder / name).is_file()]
    paths = filter(None, [FILE_NAME, definition.description, definition.eula, *legal, *shown])
    return {Path(path).as_posix(): challenge.paths.locate(path) for path in paths}
