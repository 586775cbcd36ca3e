import numpy as np
import pytest

from affectboard_scoring import paired_test, rank_intervals
from tests.support.scorers import result_of, scorer_for


@pytest.mark.parametrize("metric", ["ccc", "rmse"])
def test_paired_tests_and_rank_intervals(metric):
    random = np.random.default_rng(0)
    labels = random.normal(size=(1, 600))
    key = scorer_for(labels, np.arange(600) % 60, metric=metric)
    noise = random.normal(size=labels.shape)
    good, twin, poor = (
        result_of(key, labels + errors) for errors in (noise / 2, noise[:, ::-1] / 2, noise * 2)
    )
    assert (
        paired_test(good, poor).better,
        paired_test(poor, good).better,
        paired_test(good, twin).better,
    ) == (
        "first",
        "second",
        None,
    )
    assert paired_test(good, poor).p_value == 2 / 1001
    assert paired_test(good, good).p_value == 1
    assert rank_intervals([good, twin, poor, poor]) == [(1, 2), (1, 2), (3, 3), (3, 3)]
