"""Ways to fuse several entries. Each is given as targets by rows, the best first."""

from collections.abc import Sequence

import numpy as np

from ..contract.arrays import Floats

MEAN = "the unweighted mean of the predictions"
VOTE = "a majority vote, with ties going to the better-ranked entry"


def mean(entries: Sequence[Floats]) -> Floats:
    """Cell by cell."""
    return sum(entries[1:], entries[0]) / len(entries)


def vote(entries: Sequence[Floats]) -> Floats:
    """Cell by cell, the commonest value.

    >>> vote([np.array([[2.0, 0]]), np.array([[1.0, 1]]), np.array([[1.0, 2]])])
    array([[1., 0.]])
    """
    winner, most = entries[0], np.zeros(entries[0].shape, dtype=np.int16)
    for guess in entries:
        votes = sum((guess == other).astype(np.int16) for other in entries)
        winner, most = np.where(votes > most, guess, winner), np.maximum(votes, most)
    return winner
