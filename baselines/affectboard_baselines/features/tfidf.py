"""TF-IDF of a text's words and pairs of words, and of its runs of characters."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from affectboard_scoring.contract.arrays import Floats, Ints

from ..media.words import tokens_of
from .bags import Sparse, counts_of

_LONGEST_RUN = 5


def word_counts(texts: Sequence[str], terms: list[str] | None) -> tuple[Sparse, list[str]]:
    """Texts by words and pairs of words; see `counts_of`."""
    return counts_of(map(_words_and_pairs, texts), terms)


def run_counts(texts: Sequence[str], terms: list[str] | None) -> tuple[Sparse, list[str]]:
    """Texts by runs of characters. Each distinct stretch between spaces is cut up only once."""
    stretches, distinct = counts_of(
        unicodedata.normalize("NFKC", text).casefold().split() for text in texts
    )
    runs, terms = counts_of(map(_runs, distinct), terms)
    return stretches @ runs, terms


COUNTERS: dict[str, Callable[[Sequence[str], list[str] | None], tuple[Sparse, list[str]]]] = {
    "words": word_counts,
    "characters": run_counts,
}


def shared_terms(counts: Sparse) -> Ints:
    """The columns of the terms that two texts have. Another says nothing about a new text."""
    return np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)


def rarity(counts: Sparse) -> Floats:
    """Each term's smoothed inverse document frequency."""
    texts_with = np.bincount(counts.indices, minlength=counts.shape[1])
    return 1 + np.log((1 + counts.shape[0]) / (1 + texts_with))


def weighted(counts: Sparse, rarities: Floats) -> Sparse:
    """(1 + log count) times rarity, with each row scaled to a length of 1."""
    values = (1 + np.log(counts.data)) * rarities[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape, np.float32)


def _words_and_pairs(text: str) -> list[str]:
    words = [word for _, word in tokens_of(text)]
    return words + [f"{first} {second}" for first, second in pairwise(words)]


def _runs(stretch: str) -> list[str]:
    """They hold its punctuation, and a space marks either end."""
    stretch = f" {stretch} "
    return [
        stretch[start : start + length]
        for length in range(1, _LONGEST_RUN + 1)
        for start in range(len(stretch) - length + 1)
    ]
