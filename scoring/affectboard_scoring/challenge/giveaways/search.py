"""Try each clue as a participant would: guess a test label from other speakers' items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ...contract.arrays import Column, Floats, Ints
from ...contract.problems import quoted
from ...contract.splits import UNLABELLED
from ...data.items import ItemList
from ...data.labels import Labels
from ..folder import Challenge
from ..track import Track
from .clues import ORDER, Clue, cycle_clues, file_clues, id_clues, text_clues
from .copies import refuse_copies
from .guessing import guess_from_neighbour, guess_from_others, refuse_if_plain, sample_of

_MOST_ITEMS = 600  # of the test split, and of the others; a plain code shows in far fewer
_MOST_QUESTIONS = 60  # for each track


@dataclass
class _Pool:
    """The items that participants get with labels, and then those of one withheld split."""

    tracks: list[Track]  # they share their items
    splits: list[str]

    def __post_init__(self) -> None:
        self.items = [self.tracks[0].item_list.of(split) for split in self.splits]
        self.ids = [one for items in self.items for one in items.ids.to_pylist()]
        self.first_test = len(self.ids) - len(self.items[-1].ids)

    def column(self, name: str) -> list[str | None]:
        """An item column; the ids where there is none of that name."""
        columns: list[Column] = [items.columns.get(name, items.ids) for items in self.items]
        return [cell for column in columns for cell in column.to_pylist()]


def refuse_giveaways(challenge: Challenge) -> None:
    """Raise `ChallengeError`, with the evidence, unless the labels are declared public."""
    if challenge.definition.data.public_labels:
        return
    refuse_copies(challenge)
    by_items: dict[ItemList, list[Track]] = {}
    for track in challenge.tracks:
        by_items.setdefault(track.item_list, []).append(track)
    for tracks in by_items.values():
        withheld = [split for split in tracks[0].splits if challenge.splits.withholds(split)]
        given = [split for split in tracks[0].splits if split not in (*withheld, UNLABELLED)]
        for split in withheld:
            _search(_Pool(tracks, [*given, split]))


def _search(pool: _Pool) -> None:
    ids, test = pool.ids, range(pool.first_test, len(pool.ids))
    names = [str(name) for name in pool.column(pool.tracks[0].data.group or "")]
    groups = np.unique(names, return_inverse=True)[1]
    asked = [
        (track.slug, meaning, answers)
        for track in pool.tracks
        for meaning, answers in _questions(track, pool.splits)
    ]
    random = np.random.default_rng(0)
    parts = (np.arange(test.start), np.array(test))
    some = np.sort(np.concatenate([random.permutation(part)[:_MOST_ITEMS] for part in parts]))
    sample = sample_of(asked, some, groups, test.start)
    for clue in _clues(pool, some):
        refuse_if_plain(sample, guess_from_others(sample, clue), clue)
    everything = sample_of(asked, np.arange(len(ids)), groups, test.start)
    for order in (test, _by_number(ids, test)):
        guesses = guess_from_neighbour(everything, np.array(order))
        refuse_if_plain(everything, guesses, Clue(ORDER, ids, ids))


def _by_number(ids: list[str], test: range) -> list[int]:
    """The order in which clip9 comes before clip10."""

    def padded(place: int) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), ids[place])

    return sorted(test, key=padded)


def _clues(pool: _Pool, places: Ints) -> Iterator[Clue]:
    track, ids = pool.tracks[0], [pool.ids[place] for place in places]
    yield from id_clues(ids)
    yield from cycle_clues(ids, places.tolist())
    for name in track.data.text:
        texts = pool.column(name)
        yield from text_clues(name, [texts[place] for place in places], ids)
    for name in track.media:
        if track.feature_tables(name):
            continue  # participants get it written afresh
        files = [file for split in pool.splits for file in track.media_files(name, split)]
        yield from file_clues(ids, [files[place] for place in places])


def _questions(track: Track, splits: list[str]) -> Iterator[tuple[str, Floats]]:
    """Each with every item's answer: 1, 0, or NaN where it has no label."""
    labels = Labels.joined([track.labels_of(split) for split in splits])
    item_of_row = np.repeat(np.arange(len(labels.frames)), labels.frames)
    for meaning, values in islice(_row_questions(track, labels), _MOST_QUESTIONS):
        known = ~np.isnan(values)
        if known.any():
            rows = np.bincount(item_of_row[known], minlength=len(labels.frames))
            above = values[known] - values[known].mean()
            total = np.bincount(item_of_row[known], above, minlength=len(labels.frames))
            yield meaning, np.where(rows > 0, total > 0, np.nan)


def _row_questions(track: Track, labels: Labels) -> Iterator[tuple[str, Floats]]:
    for target, values in zip(track.kind.targets, labels.values, strict=True):
        classes = track.kind.classes_of(target)
        if track.kind.holds_text(target):
            codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            for code in codes[np.argsort(-counts, kind="stable")[:_MOST_QUESTIONS]]:
                meaning = quoted(track.kind.texts[code])
                yield meaning, np.where(np.isnan(values), np.nan, values == code)
            continue
        if not classes:
            yield f"high in {target}", values
            continue
        uses = np.bincount(values[~np.isnan(values)].astype(int))
        for code in np.argsort(-uses, kind="stable"):
            yield classes[code], np.where(np.isnan(values), np.nan, values == code)
