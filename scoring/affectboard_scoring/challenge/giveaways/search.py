"""Try each clue as a participant would: guess a test label from other speakers' items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...contract.arrays import Column, Floats, Ints, Mask
from ...contract.problems import EXAMPLES, ChallengeError, Problem
from ...contract.splits import TEST
from ..folder import Challenge
from ..track import Track
from .clues import ORDER, Clue, cycle_clues, file_clues, id_clues

_MOST_ITEMS = 600  # of the test split, and of the others; a plain code shows in far fewer
_MOST_QUESTIONS = 60  # for each track
_PLAIN_SHARE = 0.6  # of the errors of guessing blindly, which a clue must remove
_EVIDENCE = 16  # in nats; chance reaches it about once in fifty million tries
_FIX = (
    "Every participant would get this. `affectboard prepare` makes a copy with shuffled ids and "
    "no tags; or rename the items at random yourself. If items only resemble others of the same "
    "speaker, name the speakers' column in data.group. If these labels are no secret, set "
    "public_labels = true under [data]."
)


@dataclass
class _Sample:
    """Some items, and questions about their labels that have a yes or no for an answer."""

    places: Ints  # among the challenge's items
    is_test: Mask
    groups: Ints
    questions: list[tuple[str, str]]  # the track, and what a yes means
    answers: Floats  # items by questions; 0 where there is no label
    weights: Floats  # likewise


def refuse_giveaways(challenge: Challenge) -> None:
    """Raise `ChallengeError`, with the evidence, unless the labels are declared public."""
    definition, test = challenge.definition, challenge.items.slices[TEST]
    if definition.data.public_labels or test.start == test.stop:
        return
    ids: list[str] = challenge.items.ids.to_pylist()
    groups = _groups(challenge)
    everything = _ask(challenge, np.arange(len(ids)), groups)
    sample = _ask(challenge, _some_of(challenge), groups)
    for clue in _clues(challenge, sample.places, ids):
        _refuse_if_plain(sample, _guess_from_others(sample, clue), clue)
    for order in (range(test.start, test.stop), _by_number(ids, test)):
        guesses = _guess_from_neighbour(everything, np.array(order))
        _refuse_if_plain(everything, guesses, Clue(ORDER, ids, ids))


def _some_of(challenge: Challenge) -> Ints:
    test, random = challenge.items.slices[TEST], np.random.default_rng(0)
    parts = (np.arange(test.start), np.arange(test.start, test.stop))
    return np.sort(np.concatenate([random.permutation(part)[:_MOST_ITEMS] for part in parts]))


def _groups(challenge: Challenge) -> Ints:
    items = challenge.items
    names: Column = items.columns.get(challenge.definition.data.group or "") or items.ids
    return np.asarray(names.dictionary_encode().indices.fill_null(-1)) + 1


def _by_number(ids: list[str], test: slice) -> list[int]:
    """The order in which clip9 comes before clip10."""

    def padded(place: int) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), ids[place])

    return sorted(range(test.start, test.stop), key=padded)


def _clues(challenge: Challenge, places: Ints, all_ids: list[str]) -> Iterator[Clue]:
    ids = [all_ids[place] for place in places]
    yield from id_clues(ids)
    yield from cycle_clues(ids, places.tolist())
    for name in challenge.media:
        files = challenge.media_files(name)
        yield from file_clues(ids, [files[place] for place in places])


def _questions(track: Track) -> Iterator[tuple[str, Floats]]:
    """Each with every item's answer: 1, 0, or NaN where it has no label."""
    labels = track.labels
    if labels.classes:
        codes = labels.values[0]
        uses = np.bincount(codes[~np.isnan(codes)].astype(int))
        for code in np.argsort(-uses, kind="stable")[:_MOST_QUESTIONS]:
            yield labels.classes[code], np.where(np.isnan(codes), np.nan, codes == code)
        return
    item_of_row = np.repeat(np.arange(len(labels.frames)), labels.frames)
    for target, values in list(zip(labels.targets, labels.values, strict=True))[:_MOST_QUESTIONS]:
        known = ~np.isnan(values)
        if not known.any():
            continue
        rows = np.bincount(item_of_row[known], minlength=len(labels.frames))
        above = values[known] - values[known].mean()
        total = np.bincount(item_of_row[known], above, minlength=len(labels.frames))
        yield f"high in {target}", np.where(rows > 0, total > 0, np.nan)


def _ask(challenge: Challenge, places: Ints, groups: Ints) -> _Sample:
    asked = [
        (track.slug, meaning, answers[places])
        for track in challenge.tracks
        for meaning, answers in _questions(track)
    ]
    answers = np.array([row for *_, row in asked], dtype=float).reshape(-1, len(places)).T
    known, answers, groups = ~np.isnan(answers), np.nan_to_num(answers), groups[places]
    # Where a label belongs to the speaker, all of a speaker's items are one piece of evidence.
    sizes, yeses = _sums_by(groups, known.astype(float)), _sums_by(groups, answers)
    unanimous = known & ((yeses == 0) | (yeses == sizes))
    by_speaker = (unanimous * answers).sum(axis=0) > 0.9 * answers.sum(axis=0)
    weights = known / np.where(by_speaker, np.maximum(sizes, 1), 1)
    is_test = places >= challenge.items.slices[TEST].start
    questions = [(slug, meaning) for slug, meaning, _ in asked]
    return _Sample(places, is_test, groups, questions, answers, weights)


def _sums_by(keys: Ints, values: Floats) -> Floats:
    """For each row, the sum of all rows with its key."""
    order = np.argsort(keys, kind="stable")
    _, starts, which = np.unique(keys[order], return_index=True, return_inverse=True)
    sums = np.empty_like(values)
    sums[order] = np.add.reduceat(values[order], starts)[which]
    return sums


def _guess_from_others(sample: _Sample, clue: Clue) -> Mask | None:
    """What most items with the same clue answer, leaving out the item's own speaker."""
    codes: dict[object, int] = {}
    keys = np.array([codes.setdefault(value, len(codes)) for value in clue.values])
    if not 1 < len(codes) < len(keys):
        return None
    votes = (2 * sample.answers - 1) * sample.weights
    own_votes = _sums_by(keys + len(codes) * sample.groups.astype(np.int64), votes)
    return _sums_by(keys, votes) - own_votes > 1e-4


def _guess_from_neighbour(sample: _Sample, order: Ints) -> Mask:
    """The answer of the nearest earlier test item of another speaker."""
    guesses = np.zeros(sample.answers.shape, dtype=bool)
    if len(order):
        new_speaker = np.diff(sample.groups[order], prepend=-1) != 0
        run_starts = np.maximum.accumulate(new_speaker * np.arange(len(order)))
        guesses[order] = sample.answers[order[run_starts - 1]] > 0
    return guesses


def _table(sample: _Sample, guesses: Mask, rows: Mask) -> Floats:
    """Weighted counts by answer, by guess and by question."""
    weights, yes, guessed = sample.weights[rows], sample.answers[rows], guesses[rows]
    by_answer = (weights * (1 - yes), weights * yes)
    return np.array([[(w * ~guessed).sum(axis=0), (w * guessed).sum(axis=0)] for w in by_answer])


def _evidence(table: Floats) -> Floats:
    """The log-likelihood ratio against guesses that are independent of the answers."""
    expected = table.sum(axis=1, keepdims=True) * table.sum(axis=0, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = table * np.log(table * table.sum(axis=(0, 1)) / expected)
    return np.nansum(terms, axis=(0, 1))


def _refuse_if_plain(sample: _Sample, guesses: Mask | None, clue: Clue) -> None:
    if guesses is None:
        return
    on_test = _table(sample, guesses, sample.is_test)
    errors, blind_errors = on_test[0, 1] + on_test[1, 0], on_test.sum(axis=1).min(axis=0)
    plain = (blind_errors > 0) & (errors <= (1 - _PLAIN_SHARE) * blind_errors)
    if not plain.any():
        return
    overall = on_test + _table(sample, guesses, ~sample.is_test)
    plain &= np.maximum(_evidence(on_test), _evidence(overall)) > _EVIDENCE
    if not plain.any():
        return
    track = sample.questions[int(np.argmax(plain))][0]
    given = [int(n) for n in np.flatnonzero(plain) if sample.questions[n][0] == track]
    examples = []
    for question in given[:EXAMPLES]:
        right = sample.is_test & guesses[:, question] & (sample.answers[:, question] > 0)
        examples.append(f"{clue.shown[int(np.argmax(right))]} is {sample.questions[question][1]}")
    share = 1 - errors[given].sum() / blind_errors[given].sum()
    cause = (
        f"The test labels of the track {track} can be read from {clue.source}, "
        f"with {share:.0%} fewer errors than by guessing"
    )
    raise ChallengeError(Problem("labels_given_away", cause, _FIX, examples, len(examples)))
