"""Guess a definition around an organizer's choices, for a form to show."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import cast

from msgspec import structs

from ...contract.problems import Refusal
from ...contract.sections import read_section
from ...kinds import KINDS
from ...kinds.definition import KindDefinition
from ...metrics import METRICS
from .choices import Choices, Findings, FoundColumn, FoundTable, FoundTrack, TrackChoice
from .frames import NO_HEADER
from .guesses import Guess, Guesses, TrackGuess
from .roles import Table, names_of
from .survey import Survey
from .tracks import guess_tracks, note_missing_labels, with_distinct_slugs
from .writing import definition_text, splits_of

_KINDS = ("regression", "classification", "multilabel", "detection")
_KEYS_OF_CLASSES = ("classes", "ordered", "first_class_number")
_LATER_MEDIA = ("audio", "video")
_EXAMPLES = 3


def find_challenge(folder: Path, choices: Choices) -> Findings:
    """It writes nothing. Choices about what the folder does not have are passed over."""
    survey = Survey(folder, choices)
    guessed = guess_tracks(survey)
    splits = splits_of(guessed, choices)
    found, tracks = [], []
    for track in guessed:
        table = next((one for one in survey.tables if one.path == _labels(track)), None)
        found.append(_found_track(track, table, choices))
        tracks += _corrected(track, table, found[-1].chosen)
    for track in tracks:
        track.data = _with_room_for_media(track.data, folder)
    text = definition_text(folder.name, with_distinct_slugs(tracks), choices) if tracks else ""
    return Findings(list(map(_found_table, survey.tables)), splits, found, text)


def _labels(track: TrackGuess) -> str:
    return str(track.keys["labels"].value)


def _as_guessed(track: TrackGuess) -> TrackChoice:
    targets = cast(list[str], track.keys["targets"].value)
    metrics = cast(list[str], track.keys["metrics"].value)
    return TrackChoice(targets, str(track.keys["kind"].value), metrics[0])


def _found_table(table: Table) -> FoundTable:
    columns = [
        FoundColumn(one.name, table.role(one), [cell[:60] for cell in [*one.values][:_EXAMPLES]])
        for one in table.sample.columns
    ]
    return FoundTable(table.path, table.sample.rows, columns)


def _found_track(track: TrackGuess, table: Table | None, choices: Choices) -> FoundTrack:
    guess = _as_guessed(track)
    key = hashlib.sha256(repr((_labels(track), guess.targets)).encode()).hexdigest()[:12]
    columns = guess.targets
    if table and set(columns) <= set(names_of(table.labels)):
        columns = names_of(table.labels)
    chosen = choices.tracks.get(key, guess)
    chosen = structs.replace(chosen, targets=[name for name in columns if name in chosen.targets])
    metrics = {kind: _metrics(kind, _keys_for(track, kind, guess.targets)) for kind in _KINDS}
    unnamed = track.keys["targets"].why == NO_HEADER
    return FoundTrack(key, track.name, _labels(track), columns, metrics, chosen, unnamed)


def _keys_for(track: TrackGuess, kind: str, targets: list[str]) -> Guesses:
    """What was guessed about classes holds only for the guessed kind and columns."""
    guess = _as_guessed(track)
    if (kind, targets) == (guess.kind, guess.targets):
        return dict(track.keys)
    keys = {key: one for key, one in track.keys.items() if key not in _KEYS_OF_CLASSES}
    return keys | {"kind": Guess(kind), "targets": Guess(targets)}


def _metrics(kind: str, keys: Guesses) -> list[tuple[str, str]]:
    """Those that a definition with these keys would take, the kind's usual one first."""
    options = {key: keys[key].value for key in _KEYS_OF_CLASSES if key in keys and keys[key].used}
    fitting = []
    for metric in METRICS.usable():
        with suppress(Refusal):
            read_section(KindDefinition, {"kind": kind, "metrics": [metric.name]} | options)
            fitting.append((metric.name, metric.title))
    return sorted(fitting, key=lambda one: one[0] != KINDS[kind].default_metric)


def _corrected(track: TrackGuess, table: Table | None, chosen: TrackChoice) -> list[TrackGuess]:
    """Each column of classes needs a track of its own."""
    groups = [chosen.targets]
    if chosen.kind == "classification":
        groups = [[target] for target in chosen.targets]
    tracks = []
    for targets in filter(None, groups):
        keys = _keys_for(track, chosen.kind, targets) | {"metrics": Guess([chosen.metric])}
        if chosen.names:
            keys["targets"] = Guess([chosen.names.get(target, target) for target in targets])
        name = targets[0] if len(groups) > 1 else track.name
        tracks.append(TrackGuess(name, keys, track.data))
        if table:
            note_missing_labels(table, tracks[-1])
    return tracks


def _with_room_for_media(data: Guesses, folder: Path) -> Guesses:
    """So that recordings can be added to the folder later, without an edit of its definition."""
    absent = [kind for kind in _LATER_MEDIA if kind not in data and not (folder / kind).exists()]
    if not absent:
        return data
    why = "These folders may be absent. Fill one with a file for each item, called after its id."
    return data | {kind: Guess(kind) for kind in absent} | {"optional": Guess(absent, why)}
