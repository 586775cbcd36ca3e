"""Divide columns of labels into tracks, by what their cells hold."""

import re
from dataclasses import dataclass

from ...kinds.multilabel.lists import names_in
from .guesses import Guess, Guesses, TrackGuess
from .samples import Cells, as_number

_CODE_WORDS = {"?", "-", "x", "xxx", "unknown", "unrated", "not rated", "no agreement"}
_CODE_NUMBERS = (-1, -5, -9, -99, -100, -999, -9999, 99, 999, 9999)
_YES_OR_NO = ({"yes", "no"}, {"true", "false"})
_MOST_NUMBERED_CLASSES = 12
_MOST_FAULTY = 0.05  # of a column's distinct values
_NUMBERS, _COUNTS, _STEPS, _FLAGS, _WORDS = "numbers", "counts", "steps", "flags", "words"


@dataclass
class _Target:
    name: str
    values: list[str]  # without the codes
    codes: list[str]

    @property
    def form(self) -> str:
        numbers = [as_number(value) for value in self.values]
        if set(numbers) <= {0, 1} or {value.casefold() for value in self.values} in _YES_OR_NO:
            return _FLAGS
        # Among many numbers a word is a faulty cell, which the check then names.
        if numbers.count(None) > len(numbers) * _MOST_FAULTY:
            return _WORDS
        if any(number % 1 for number in filter(None, numbers)):
            return _NUMBERS
        return _STEPS if len(set(numbers)) <= _MOST_NUMBERED_CLASSES else _COUNTS


def tracks_of(columns: list[Cells], class_names: list[str]) -> list[TrackGuess]:
    """Columns that are alike share a track, and each column of classes has its own."""
    forms: dict[str, list[_Target]] = {}
    for column in columns:
        codes = _codes(column, columns)
        target = _Target(column.name, sorted(column.values.keys() - codes), codes)
        if class_names:
            return [_numbered_classes(target, class_names)]
        forms.setdefault(target.form, []).append(target)
    if len(forms.get(_STEPS, [])) > 1:  # ratings on one scale, of which some never pass 1
        rated = {one.name: one for one in forms.pop(_STEPS) + forms.pop(_FLAGS, [])}
        forms.setdefault(_COUNTS, []).extend(rated[c.name] for c in columns if c.name in rated)
    tracks = []
    for form, targets in forms.items():
        if form in (_NUMBERS, _COUNTS):
            why = "These hold numbers. Other metrics are pcc, spearman, rmse and mae."
            tracks.append(_track("ratings", targets, "regression", why, "ccc"))
        elif form == _FLAGS and len(targets) > 1:
            why = "Each of these holds a yes or a no."
            tracks.append(_track("labels", targets, "multilabel", why, "f1"))
        elif form == _FLAGS and "1" in targets[0].values:
            why = "It holds 0 or 1, so participants give a score. For classes: classification."
            tracks.append(_track("", targets, "detection", why, "auc"))
        else:
            tracks += (_lists(target) or _classes(target) for target in targets)
    return tracks


def _track(name: str, targets: list[_Target], kind: str, why: str, metric: str) -> TrackGuess:
    keys: Guesses = {"kind": Guess(kind, why), "targets": Guess([one.name for one in targets])}
    keys["metrics"] = Guess([metric])
    if codes := sorted({code for target in targets for code in target.codes}):
        keys["not_rated"] = Guess(codes, 'These look like codes for "not rated", and do not count.')
    return TrackGuess(targets[0].name if len(targets) == 1 else name, keys)


def _lists(target: _Target) -> TrackGuess | None:
    """For cells such as "joy,anger", most of whose words also stand on their own."""
    lists = [names for names in map(names_in, target.values) if len(names) > 1]
    listed = {name for names in lists for name in names}
    if len(listed & set(target.values)) <= len(listed) / 2:
        return None
    track = _track("", [target], "multilabel", "Its cells list several labels.", "f1")
    track.keys["classes"] = Guess(sorted({one for cell in target.values for one in names_in(cell)}))
    return track


def _classes(target: _Target) -> TrackGuess:
    why = "It holds a few distinct values, which may be classes."
    track = _track("", [target], "classification", why, "uar")
    ranks = [re.match(r"(-?\d+)\W+[^\W\d]", value) for value in target.values]
    if all(ranks):
        ranked = sorted((int(rank[1]), rank.string) for rank in ranks if rank)
        track.keys["classes"] = Guess([value for _, value in ranked])
        track.keys["ordered"] = Guess(True, "Their names begin with numbers.")
        track.keys["metrics"] = Guess(["kappa"])
    else:
        why = "By default, those of the training rows. List any that do not count under not_rated."
        track.keys["classes"] = Guess(target.values, why, used=False)
    return track


def _numbered_classes(target: _Target, names: list[str]) -> TrackGuess:
    why = "Each file has one column of numbers, under a line of class names."
    track = _track("", [target], "classification", why, "macro_f1")
    track.keys["classes"] = Guess(names)
    track.keys["first_class_number"] = Guess(int(str(len(names)) in target.values))
    return track


def _codes(column: Cells, siblings: list[Cells]) -> list[str]:
    """Usual codes for "not rated" that lie apart from the column's other values."""
    codes = [value for value in column.values if value.casefold() in _CODE_WORDS]
    numbers = {value: as_number(value) for value in column.values}
    for value, number in numbers.items():
        if number not in _CODE_NUMBERS:
            continue
        rest = [other for other in numbers.values() if other is not None and other != number]
        if not rest:
            continue
        low, high = min(rest), max(rest)
        if number == -1 and set(rest) <= {0, 1}:  # it may be the low end of a scale
            apart = len(siblings) > 1 and _in_whole_rows(value, column, siblings)
        else:
            apart = number < 0 <= low or max(low - number, number - high) > high - low
        if apart and len(set(rest)) > 1:
            codes.append(value)
    return codes


def _in_whole_rows(value: str, column: Cells, siblings: list[Cells]) -> bool:
    rows = [row for row, cell in enumerate(column.sample) if cell == value]
    return all(other.sample[row] == value for other in siblings for row in rows)
