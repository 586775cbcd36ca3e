"""Bag-of-text-words features.

Time and memory follow the number of words, not frames times vocabulary.
"""

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from affectboard_scoring.contract.arrays import Ints

from ..media.timeline import Timeline, owners, spans
from ..media.words import tokens_of

Sparse: TypeAlias = Any  # one of SciPy's sparse arrays
WINDOW = 6.0
_LEAST_USES = 2


def vocabulary_of(timeline: Timeline) -> list[str]:
    """The words that are said at least twice, in order."""
    return _repeated(word for words in timeline.words for word in words.folded)


def occurrences(timeline: Timeline, vocabulary: list[str], delay: float) -> tuple[Ints, Ints, Ints]:
    """For every word said: its column (or -1), and the first and the end row that count it."""
    column_of = {word: column for column, word in enumerate(vocabulary)}
    columns = np.array(
        [column_of.get(word, -1) for words in timeline.words for word in words.folded], np.int64
    )
    recordings = owners([len(words.folded) for words in timeline.words])
    felt = np.concatenate([words.times for words in timeline.words]) + delay
    return (
        columns,
        timeline.rows_from(recordings, felt - WINDOW / 2),
        timeline.rows_from(recordings, felt + WINDOW / 2),
    )


def bags(timeline: Timeline, vocabulary: list[str], delay: float) -> Sparse:
    """Frames by vocabulary: log10(count + 1) in the window centred `delay` before each frame."""
    columns, firsts, ends = occurrences(timeline, vocabulary, delay)
    known, height = columns >= 0, timeline.rows + 1
    # Down a column, the count changes only where a word enters or leaves the window.
    changes = (columns[known] * height + np.stack([firsts[known], ends[known]])).ravel()
    order = changes.argsort(kind="stable")
    changes, counts = changes[order], np.where(order < known.sum(), 1, -1).cumsum()
    lengths = np.where(counts > 0, np.diff(changes, append=changes[-1:]), 0)
    filled = np.concatenate([[0], lengths.cumsum()])
    column_starts = filled[np.searchsorted(changes, np.arange(len(vocabulary) + 1) * height)]
    values = np.repeat(np.log10(counts + 1).astype(np.float32), lengths)
    rows = spans(changes % height, lengths)
    by_column = (values, rows.astype(np.int32), column_starts.astype(np.int32))
    return sparse.csc_array(by_column, shape=(timeline.rows, len(vocabulary))).tocsr()


def counts_of(
    texts: Iterable[list[str]], terms: list[str] | None = None
) -> tuple[Sparse, list[str]]:
    """Texts by terms, and those terms: the given ones, or else all that occur."""
    column_of = {term: column for column, term in enumerate(terms or [])}
    columns, ends = array("i"), [0]
    for text in texts:
        if terms is None:
            columns.extend([column_of.setdefault(term, len(column_of)) for term in text])
        else:
            columns.extend([column_of[term] for term in text if term in column_of])
        ends.append(len(columns))
    by_row = (np.ones(len(columns), np.float32), np.array(columns), np.array(ends, np.int32))
    counts = sparse.csr_array(by_row, shape=(len(ends) - 1, len(column_of)))
    counts.sum_duplicates()
    return counts, list(column_of)


def text_vocabulary(texts: Iterable[str]) -> list[str]:
    """The words that are written at least twice, in order."""
    return _repeated(word for text in texts for _, word in tokens_of(text))


def text_bags(texts: Iterable[str], vocabulary: list[str]) -> Sparse:
    """Texts by vocabulary: log10(count + 1)."""
    counts, _ = counts_of(([word for _, word in tokens_of(text)] for text in texts), vocabulary)
    counts.data = np.log10(counts.data + 1)
    return counts


def _repeated(words: Iterable[str]) -> list[str]:
    return sorted(word for word, count in Counter(words).items() if count >= _LEAST_USES)
