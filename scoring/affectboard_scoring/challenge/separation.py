"""Some files and columns are handed out as they are, so no labels may be among them."""

import filecmp
from pathlib import Path

from ..contract.problems import ChallengeError, Problem
from ..tables.names import fold
from .corpus import Corpus
from .track import Track


def verify_separation(corpus: Corpus, tracks: list[Track]) -> None:
    """Raises `ChallengeError` for the first that is."""
    definition = corpus.definition
    secret = {path for track in tracks for path in _tables(track)}
    given = {path for track in tracks for path in _resolved(track, *track.media.values())}
    given |= _resolved(tracks[0], definition.description, definition.eula)
    for path in sorted(given):
        if any(path.is_relative_to(other) for other in secret):
            raise _exposed(path.name)
    for track in tracks:
        _verify_media(track, secret)
    for download in definition.downloads:
        if download.path:
            _verify_download(corpus.paths.locate(download.path), secret)
    for track in tracks:
        _verify_columns(track, [one for one in tracks if _tables(one) & _tables(track)])


def _verify_media(track: Track, secret: set[Path]) -> None:
    """A folder of media may have the labels in a subfolder, under the items' names too."""
    for name, path in track.media.items():
        inside = [one for one in secret if any(map(one.is_relative_to, _resolved(track, path)))]
        for file in filter(None, track.media_files(name) if inside else []):
            if any(map(file.resolve().is_relative_to, inside)):
                raise _exposed(file.name)


def _verify_download(place: Path, secret: set[Path]) -> None:
    """A starter kit may well hold a forgotten copy of a table."""
    tables = [file for path in secret for file in (path, *path.rglob("*")) if file.is_file()]
    by_size: dict[int, list[Path]] = {}
    for table in tables:
        by_size.setdefault(table.stat().st_size, []).append(table)
    for path in (place, *place.rglob("*")):
        alike = by_size.get(path.stat().st_size, []) if path.is_file() else []
        copied = any(filecmp.cmp(path, table, shallow=False) for table in alike)
        if copied or any(path.resolve().is_relative_to(other) for other in secret):
            raise _exposed(path.relative_to(place.parent).as_posix())


def _verify_columns(track: Track, sharing_tables: list[Track]) -> None:
    labels = {fold(name) for one in sharing_tables for name in one.kind.columns(labels=True)}
    for name in filter(None, [*track.data.text, *track.data.id, track.kind.options.rate]):
        if fold(name) in labels:
            raise _exposed(f"The column {name}")


def _tables(track: Track) -> set[Path]:
    return _resolved(track, track.definition.labels, track.data.items, track.data.details)


def _resolved(track: Track, *paths: str | None) -> set[Path]:
    places, splits = track.corpus.paths, track.item_list.splits
    there = [path for path in paths if path and places.exists(path, splits)]
    found = (names for path in there for names in places.by_split(path, splits).values())
    return {places.locate(name).resolve() for names in found for name in names}


def _exposed(what: str) -> ChallengeError:
    cause = f"{what} would be given to participants, but holds labels or lies among them"
    return ChallengeError(Problem("exposed_labels", cause, "Keep the labels apart."))
