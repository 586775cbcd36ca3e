"""Late fusion of each kind, against plain counting."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import rankdata

from affectboard_scoring.kinds import make_kind

CLASSES = ["a", "b", "c", "d"]


def fused(kind, entries, classes=(), **options):
    targets = [f"t{number}" for number in range(entries.shape[1])]
    if classes:
        options["classes"] = classes
    return make_kind(kind, options, targets=targets, classes=list(classes)).fuse(list(entries))


def drawn(entries, choices, targets=1):
    return np.random.default_rng(entries).integers(choices, size=(entries, targets, 300)) * 1.0


def commonest(cells):
    return Counter(cells).most_common(1)[0][0]  # among equals, the first that was seen


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 8])
def test_the_majority_wins_and_a_tie_goes_to_the_better_entry(count):
    for kind, entries, classes in (
        ("classification", drawn(count, 4), CLASSES),
        ("multilabel", drawn(count, 2, targets=3), ()),
    ):
        expected = np.apply_along_axis(commonest, 0, entries)
        assert np.array_equal(fused(kind, entries, classes), expected)
        assert np.array_equal(expected, entries[0]) == (count < 3)


def test_ordered_classes_take_the_lower_median():
    entries = drawn(4, 4)
    assert np.array_equal(
        fused("classification", entries, CLASSES, ordered=True), np.sort(entries, axis=0)[1]
    )


def test_numbers_are_averaged_and_scores_without_a_scale_by_their_ranks():
    entries = np.random.default_rng(0).normal(size=(3, 1, 50)) * [[[1]], [[1000]], [[1]]]
    assert fused("regression", entries) == pytest.approx(entries.mean(axis=0))
    by_ranks = rankdata(entries, axis=2).mean(axis=0)
    assert np.corrcoef(fused("detection", entries)[0], by_ranks[0])[0, 1] == pytest.approx(1)
