"""Some files and columns are handed out as they are, so no labels may be among them."""

import filecmp
from collections.abc import Sequence
from itertools import islice, product
from pathlib import Path

import numpy as np

from ..contract.arrays import Floats
from ..contract.problems import ChallengeError, Problem, Refusal
from ..tables.names import fold
from .corpus import Corpus
from .feature_tables import SplitFeatures, known_columns
from .number_tables import open_numbers
from .track import Track

_FEWEST_COMPARED_ITEMS, _MOST_COMPARED_ROWS = 30, 2_000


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
        verify_feature_tables(track, tracks)
        _verify_feature_files(track, tracks)
    for download in definition.downloads:
        if download.path:
            _verify_download(corpus.paths.locate(download.path), secret)
    _verify_scorers(corpus, tracks, secret)
    for track in tracks:
        _verify_columns(track, [one for one in tracks if _tables(one) & _tables(track)])


def _verify_media(track: Track, secret: set[Path]) -> None:
    """A folder of media may have the labels in a subfolder, under the items' names too."""
    for name, path in track.media.items():
        inside = [one for one in secret if any(map(one.is_relative_to, _resolved(track, path)))]
        for file in filter(None, track.media_files(name) if inside else []):
            if any(map(file.resolve().is_relative_to, inside)):
                raise _exposed(file.name)


def verify_feature_tables(track: Track, tracks: list[Track]) -> None:
    """People often save features with the labels beside them, and not always by the same name."""
    for name in track.media:
        tables = track.feature_tables(name)
        for split in track.splits if tables else []:
            if not (found := tables and tables.of(split)):
                continue
            suspects = _named_like_labels(found.table.names, tracks)
            for one in tracks:
                if one.item_list is track.item_list and not one.kind.options.has_frames:
                    suspects += _copies(found, one.labels_of(split).values[:, found.items])
            if suspects:
                raise _exposed(f"The column {suspects[0]} of {found.file.name}")


def _verify_feature_files(track: Track, tracks: list[Track]) -> None:
    """One program wrote a split's files, so the header of the first speaks for all."""
    media = [name for name in track.media if name.startswith("features-")]
    for name, split in product(media, filter(track.item_list.splits.withholds, track.splits)):
        files = [] if track.feature_tables(name) else track.media_files(name, split)
        for file in islice(filter(None, files), 1):
            try:
                header = open_numbers(file, known_columns(track.item_list)).header
            except Refusal:
                continue  # an array, or another file that is no table
            if suspects := _named_like_labels(header, tracks):
                raise _exposed(f"The column {suspects[0]} of {file.parent.name}/{file.name}")


def _named_like_labels(columns: Sequence[str], tracks: list[Track]) -> list[str]:
    labels = {fold(label) for one in tracks for label in one.kind.columns(labels=True)}
    return [column for column in columns if fold(column) in labels]


def _copies(found: SplitFeatures, labels: Floats) -> list[str]:
    """The columns that are a target's labels, perhaps on another scale."""
    copies = []
    for target in labels:
        rows = np.flatnonzero(~np.isnan(target))
        rows = rows[:: len(rows) // _MOST_COMPARED_ROWS + 1]
        if len(np.unique(found.items[rows])) >= _FEWEST_COMPARED_ITEMS:
            columns = np.column_stack([found.table.values[rows], target[rows]])
            with np.errstate(all="ignore"):
                scores = (columns - columns.mean(0)) / columns.std(0)
                same = np.abs(scores[:, -1] @ scores[:, :-1]) > 0.99999 * len(rows)
            copies += [found.table.names[place] for place in np.flatnonzero(same)]
    return copies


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


def _verify_scorers(corpus: Corpus, tracks: list[Track], secret: set[Path]) -> None:
    """A shared one has no table beside it, and no other is in anything that is handed out."""
    paths = [download.path for download in corpus.definition.downloads if download.path]
    given = {corpus.paths.locate(path).resolve() for path in paths}
    shared, kept = set(), {}
    for track in tracks:
        files, scorer = track.scorer_paths, track.definition.scorer
        if scorer and scorer.share:
            _verify_download(files[scorer.file].parent, secret)
            given.add(files[scorer.file].parent.resolve())
            shared.add(scorer.file)
        elif scorer:
            kept[scorer.file] = files[scorer.file].resolve()
    for name, script in kept.items():
        if name not in shared and any(map(script.is_relative_to, given)):
            cause = f"The scorer {name} would be given to participants"
            fix = "Move it away from what is handed out, or set the scorer's share = true."
            raise ChallengeError(Problem("exposed_scorer", cause, fix))


def _verify_columns(track: Track, sharing_tables: list[Track]) -> None:
    given = filter(None, [*track.data.text, *track.data.id, track.kind.options.rate])
    if suspects := _named_like_labels(list(given), sharing_tables):
        raise _exposed(f"The column {suspects[0]}")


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
