"""Guess labels from a clue, and judge whether the guesses are too good for chance."""

from dataclasses import dataclass

import numpy as np

from ...contract.arrays import Floats, Ints, Mask
from ...contract.problems import EXAMPLES, ChallengeError, Problem
from .clues import Clue

_PLAIN_SHARE = 0.6  # of the errors of guessing blindly, which a clue must remove
_EVIDENCE = 16  # in nats; chance reaches it about once in fifty million tries
_FIX = (
    "Every participant would get this. {} If items only resemble others of the same speaker, "
    "name the speakers' column in data.group. If these labels are no secret, set "
    "public_labels = true under [data]."
)


@dataclass
class Sample:
    """Some items, and questions about their labels that have a yes or no for an answer."""

    is_test: Mask
    groups: Ints
    questions: list[tuple[str, str]]  # the track, and what a yes means
    answers: Floats  # items by questions; 0 where there is no label
    weights: Floats  # likewise


def sample_of(
    asked: list[tuple[str, str, Floats]], places: Ints, groups: Ints, first_test: int
) -> Sample:
    """Some of the items, with their answers and their groups."""
    answers = np.array([row[places] for *_, row in asked], dtype=float).reshape(-1, len(places)).T
    known, answers, groups = ~np.isnan(answers), np.nan_to_num(answers), groups[places]
    # Where a label belongs to the speaker, all of a speaker's items are one piece of evidence.
    sizes, yeses = _sums_by(groups, known.astype(float)), _sums_by(groups, answers)
    unanimous = known & ((yeses == 0) | (yeses == sizes))
    by_speaker = (unanimous * answers).sum(axis=0) > 0.9 * answers.sum(axis=0)
    weights = known / np.where(by_speaker, np.maximum(sizes, 1), 1)
    questions = [(slug, meaning) for slug, meaning, _ in asked]
    return Sample(places >= first_test, groups, questions, answers, weights)


def _sums_by(keys: Ints, values: Floats) -> Floats:
    """For each row, the sum of all rows with its key."""
    order = np.argsort(keys, kind="stable")
    _, starts, which = np.unique(keys[order], return_index=True, return_inverse=True)
    sums = np.empty_like(values)
    sums[order] = np.add.reduceat(values[order], starts)[which]
    return sums


def guess_from_others(sample: Sample, clue: Clue) -> Mask | None:
    """What most items with the same clue answer, leaving out the item's own speaker."""
    codes: dict[object, int] = {}
    keys = np.array([codes.setdefault(value, len(codes)) for value in clue.values])
    if not 1 < len(codes) < len(keys):
        return None
    votes = (2 * sample.answers - 1) * sample.weights
    own_votes = _sums_by(keys + len(codes) * sample.groups.astype(np.int64), votes)
    return _sums_by(keys, votes) - own_votes > 1e-4


def guess_from_neighbour(sample: Sample, order: Ints) -> Mask:
    """The answer of the nearest earlier test item of another speaker."""
    guesses = np.zeros(sample.answers.shape, dtype=bool)
    if len(order):
        new_speaker = np.diff(sample.groups[order], prepend=-1) != 0
        run_starts = np.maximum.accumulate(new_speaker * np.arange(len(order)))
        guesses[order] = sample.answers[order[run_starts - 1]] > 0
    return guesses


def _table(sample: Sample, guesses: Mask, rows: Mask) -> Floats:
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


def refuse_if_plain(sample: Sample, guesses: Mask | None, clue: Clue) -> None:
    """Raises `ChallengeError` if the guesses are far better than blind ones."""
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
    fix = _FIX.format(clue.remedy)
    raise ChallengeError(Problem("labels_given_away", cause, fix, examples, len(examples)))
