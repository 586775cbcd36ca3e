"""Make tracks of what a survey found, and give each its items and media."""

import re
from collections import Counter
from collections.abc import Iterator

from ...contract.splits import TRAIN, UNLABELLED
from ...data.paths import EACH_SPLIT
from .frames import frame_tracks, is_clock, tracks_with_clock
from .guesses import Guess, Guesses, TrackGuess, slug_of
from .roles import Table
from .samples import as_number, folder_of, stem_of
from .survey import Folder, Survey
from .targets import tracks_of

_PLAIN_WORDS = {"lab", "label", "labels", "annotations", "info", "data", "segments", "gold"}
_VALUE_NAMES = (["value"], ["label"])
_MOST_FRAME_TARGETS = 30  # more columns than this are features


def guess_tracks(survey: Survey) -> list[TrackGuess]:
    """With distinct slugs for names."""
    tracks = list(_of_recordings(survey))
    lists = [folder.listed_in for folder in survey.recordings if _holds_labels(survey, folder)]
    tables = [table for table in survey.tables if table not in lists]
    divided = [table for table in tables if _items_for(survey, table).split]
    for table in divided if divided or tracks else tables:
        tracks += _of_table(survey, table)
    return with_distinct_slugs(tracks)


def with_distinct_slugs(tracks: list[TrackGuess]) -> list[TrackGuess]:
    """The same tracks, renamed."""
    uses: Counter[str] = Counter()
    for track in tracks:
        slug = slug_of(track.name, "track")
        uses[slug] += 1
        track.name = slug if uses[slug] == 1 else f"{slug}-{uses[slug]}"
    return tracks


def _items_for(survey: Survey, table: Table) -> Table:
    """Another table lists its items, if only that one knows their splits or speakers."""
    other = survey.listing(table.ids, besides=table)
    if not other or not other.split:
        return table
    knows_more = other.group and not table.group and other.ids == table.ids
    return other if knows_more or not table.split else table


def _of_table(survey: Survey, table: Table) -> list[TrackGuess]:
    items = _items_for(survey, table)
    data = items.data_keys() | _splits(items.splits)
    if len(table.key) == 2 and is_clock(table.key[1]) and EACH_SPLIT in table.path:
        tracks = tracks_with_clock(table.labels, table.key[1], [])
        data = {"id": Guess([table.key[0].name], "This names a recording.")} | _splits(table.splits)
    else:
        tracks = tracks_of(table.labels, [])
    other = survey.listing(table.ids, besides=table)
    if items is not table:
        data = _listed_by(items) | data
    elif other and other.group and not other.split and not table.group:
        data["details"] = Guess(other.path, "This table says more about the same items.")
        data |= other.describing_keys()
    for track in tracks:
        note_missing_labels(table, track)
    return _placed(tracks, table.path, data | _media(survey, table.path, items.ids))


def note_missing_labels(table: Table, track: TrackGuess) -> None:
    """Allow empty cells, if the track's columns have some where they are scored."""
    if _lacks_labels(table, track):
        why = "Some cells are empty. Those items are predicted, but not scored."
        track.keys["missing_labels"] = Guess(True, why)


def _lacks_labels(table: Table, track: TrackGuess) -> bool:
    """A split without any label is left to the check, which names it."""
    targets = track.keys["targets"].value
    assert isinstance(targets, list)
    splits = table.splits
    for column in table.labels:
        if column.name in targets:
            spellings = table.split.sample if table.split else [""] * len(column.sample)
            rows = set(zip(spellings, map(bool, column.sample), strict=True))
            patchy = (name for name, filled in rows if filled and (name, False) in rows)
            if any(splits.get(name or "") not in (TRAIN, UNLABELLED) for name in patchy):
                return True
    return False


def _holds_labels(survey: Survey, folder: Folder) -> bool:
    samples = list(survey.some_files(folder).values())
    if not samples or re.search("feat|transcri", folder.path.casefold()):
        return False
    columns = samples[0].columns
    return len(columns) <= _MOST_FRAME_TARGETS and not any(one.is_prose for one in columns)


def _of_recordings(survey: Survey) -> Iterator[TrackGuess]:
    by_target: dict[str, TrackGuess] = {}
    for folder in survey.recordings:
        of_items = folder.splits or folder.listed_in or survey.has_times(folder)
        if not of_items or not _holds_labels(survey, folder):
            continue
        items, path = folder.listed_in, folder.path
        data = _splits(folder.splits)
        if items and items.split:
            data = _listed_by(items) | items.data_keys() | _splits(items.splits | folder.splits)
        data |= _media(survey, path, folder.ids)
        files = survey.some_files(folder)
        tracks = frame_tracks(files)
        if items and items.split:
            for track in tracks:
                _use_rates(track, items)
        parent, _, target = path.rpartition("/")
        one_value = len(tracks) == 1 and tracks[0].keys["targets"].value in _VALUE_NAMES
        if one_value and parent and EACH_SPLIT not in target:
            is_new, track = parent not in by_target, by_target.setdefault(parent, tracks[0])
            earlier = [] if is_new else track.keys["targets"].value
            assert isinstance(earlier, list)
            track.keys["targets"] = Guess([*earlier, target], "Each has a folder of its own.")
            tracks, path = [track] if is_new else [], parent
            track.name = "ratings"
        yield from _placed(tracks, path, data)


def _use_rates(track: TrackGuess, items: Table) -> None:
    """In place of one step for all, if the labels follow the videos' frames."""
    step = track.keys["step"].value if "step" in track.keys else None
    column = next((one for one in items.attributes if one.is_called("fps")), None)
    if column is None or not isinstance(step, float):
        return
    if any(abs(step * (as_number(rate) or 0) - 1) < 0.01 for rate in column.values):
        del track.keys["step"]
        track.keys["rate"] = Guess(column.name, "It gives each recording's frames a second.")


def _listed_by(table: Table) -> Guesses:
    return {"items": Guess(table.path, "This table lists the items, and gives their splits.")}


def _splits(splits: dict[str, str]) -> Guesses:
    return {"splits": Guess(splits)}


def _placed(tracks: list[TrackGuess], path: str, data: Guesses) -> list[TrackGuess]:
    """A path's only track is called after it."""
    words = re.findall(r"[^\W_]+", f"{folder_of(path)}/{stem_of(path)}".replace(EACH_SPLIT, ""))
    telling = [word for word in words if word.casefold() not in _PLAIN_WORDS]
    for track in tracks:
        track.keys = {"labels": Guess(path)} | track.keys
        track.data = data
        if len(tracks) == 1 and any(len(word) > 1 and word.isalpha() for word in telling):
            track.name = "-".join(telling)
    return tracks


def _parents_with(folders: list[Folder], ids: set[str]) -> list[str]:
    """The folders whose subfolders, such as one for each speaker, hold the items' files."""
    found: dict[str, set[str]] = {}
    for folder in folders:
        found.setdefault(folder_of(folder.path), set()).update(folder.ids & ids)
    return [path for path, own in found.items() if path and len(own) > len(ids) / 2]


def _media(survey: Survey, labels: str, ids: set[str]) -> Guesses:
    """Of the folders with files called after the items, those nearest to the labels."""
    transcripts = [one for one in survey.recordings if "transcri" in one.path.casefold()]
    keys: Guesses = {}
    for kind, folders in (survey.media | {"transcripts": transcripts}).items():
        fitting = [one.path for one in folders if one.path and len(one.ids & ids) > len(ids) / 2]
        fitting = fitting or _parents_with(folders, ids)
        if fitting:
            path = max(fitting, key=lambda one: len({*one.split("/")} & {*labels.split("/")}))
            why = "Its files are called after the items. Participants get them as they are."
            if kind == "transcripts":  # tables, which may have a column of labels
                why = "Participants would get these files. If they hold no label, remove the #."
            keys[kind] = Guess(path, why, used=kind != "transcripts")
    return keys
