"""The organizer's columns and files that no track reads and no download holds, and absent media."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...contract.problems import Refusal, counted, listed
from ...layouts.frame_tables import FrameTables
from ...layouts.traces import NAME_ALIASES
from ...tables.columns import find_columns
from ...tables.members import could_be_table, is_litter
from ...tables.names import fold
from ...tables.sources import open_sheet
from ..definition_file import FILE_NAME
from ..downloads import Download
from ..folder import Challenge
from ..track import Track

_ROW_NUMBERS = ("", "unnamed:0")
_VALUE_NAMES = ("value", "label")

# A path as the definition writes it, the file that was looked at, a column, and whether it is read.
_Use = tuple[str, str, str, bool]


def unused_columns(challenge: Challenge) -> dict[str, list[str]]:
    """By the path of their table, as the definition writes it."""
    uses = [use for track in challenge.tracks for use in (*_in_tables(track), *_in_frames(track))]
    read = {(file, column) for _, file, column, is_read in uses if is_read}
    unused: dict[str, list[str]] = {}
    for path, file, column, _ in uses:
        if (file, column) not in read and fold(column) not in _ROW_NUMBERS:
            unused[path] = list(dict.fromkeys([*unused.get(path, []), column]))
    return unused


def columns_note(unused: dict[str, list[str]]) -> str:
    """In words; empty if there are none."""
    if not unused:
        return ""
    tables = "; ".join(f"{listed(columns, 12)} in {path}" for path, columns in unused.items())
    return (
        f"Nobody gets these columns: {tables}. To hand out a column of the table that lists the "
        "items, for the test items too, name it in data.text."
    )


def missing_media(challenge: Challenge) -> dict[str, list[str]]:
    """The ids of the items that have no file, by the path of the folder that lacks it."""
    missing: dict[str, list[str]] = {}
    for track in challenge.tracks:
        for name, path in track.media.items():
            if lacking := track.ids_without(name):
                missing[path] = list(dict.fromkeys([*missing.get(path, []), *lacking]))
    return missing


def media_note(missing: dict[str, list[str]]) -> str:
    """In words; empty if nothing is missing."""
    folders = [
        f"{path} has no file for {counted(len(ids), 'item', 'items')}: {listed(ids, 12)}."
        for path, ids in missing.items()
    ]
    return " ".join([*folders, "Such items must still be predicted."]) if folders else ""


def _in_tables(track: Track) -> Iterator[_Use]:
    labels = track.definition.labels if track.kind.layout.lists_items else None
    for path in (track.data.items, track.data.details, labels):
        if not path or not track.corpus.has(path, track.data):
            continue
        targets = list(track.kind.columns(labels=True)) if path == labels else []
        tables = (track.item_list.tables.open(path, split, targets) for split in track.splits)
        for table in filter(None, tables):
            read = {*table.key.values(), *table.described.values(), table.split_position}
            read |= set(find_columns(table.sheet, targets, []).values())
            for position, column in enumerate(table.sheet.header):
                yield path, table.name, column.strip(), position in read


def _in_frames(track: Track) -> Iterator[_Use]:
    """One file speaks for all recordings."""
    layout, path = track.kind.layout, track.definition.labels
    if not isinstance(layout, FrameTables):
        return
    place = next(_located(track, path))
    inside = (one for one in sorted(place.rglob("*")) if could_be_table(one.name))
    file = next(inside, place)
    known = [*track.item_list.id_columns, *NAME_ALIASES, *layout.clock.column_names]
    known += [*track.kind.columns(labels=True), *track.kind.classes, *_VALUE_NAMES]
    known += [name for names in track.data.other_names.values() for name in names]
    with suppress(Refusal):
        header = open_sheet(file, known, 2).header
        read = [fold(column) in map(fold, known) for column in header]
        if any(read):  # or else that line is no header
            for column, is_read in zip(header, read, strict=True):
                yield path, str(file), column.strip(), is_read


def _located(track: Track, path: str | None) -> Iterator[Path]:
    paths, splits = track.corpus.paths, track.item_list.splits
    if path and paths.exists(path, splits):
        for names in paths.by_split(path, splits).values():
            yield from map(paths.locate, names)


def _tables(track: Track) -> list[str]:
    """Of features. Participants get them under other names."""
    return [path for name, path in track.media.items() if track.feature_tables(name)]


def unused_files(challenge: Challenge, downloads: list[Download], public: list[str]) -> list[str]:
    """By their paths in the folder, or in the corpus's."""
    definition = challenge.definition
    given = {path for download in downloads for path in download.files}
    given |= {FILE_NAME, *public, *filter(None, [definition.description, definition.eula])}
    given |= {path for track in challenge.tracks for path in track.scorer_paths}
    read = {
        place
        for track in challenge.tracks
        for path in (track.definition.labels, track.data.items, track.data.details, *_tables(track))
        for place in _located(track, path)
    }
    unused = set()
    for root in challenge.roots:
        for folder, folders, files in os.walk(root):
            here = Path(folder)
            folders[:] = [one for one in folders if not is_litter(one) and here / one not in read]
            kept = (here / one for one in files if not is_litter(one) and here / one not in read)
            unused |= {file.relative_to(root).as_posix() for file in kept}
    return sorted(unused - given)
