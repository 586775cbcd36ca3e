"""Metrics at the edges: tiny and huge values, and few labels."""

import audmetric
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import root_mean_squared_error

from affectboard_scoring import paired_test, rank_intervals
from affectboard_scoring.metrics import METRICS
from tests.support.scorers import numbers, result_of, scorer_for

seeds = st.integers(0, 10**6)
scales = st.sampled_from([1e-310, 1e-200, 1e-162, 1e-155, 1e-31, 1e-20, 1.0, 1e31, 1e160, 1e300])


@given(seeds, scales, st.sampled_from(["ccc", "pcc", "rmse", "mae"]), st.booleans())
def test_a_common_scale_changes_only_the_unit_of_errors(seed, scale, metric, apart):
    labels, values = numbers(seed)
    options = {"metric": metric, "frames": [10, 20, 30], "per_recording": apart}
    plain = result_of(scorer_for(labels, **options), values)
    scaled = result_of(scorer_for(labels * scale, **options), values * scale)
    unit = 1 if METRICS[metric].higher_is_better else scale
    assert scaled.score / unit == pytest.approx(plain.score, abs=1e-9)
    assert scaled.resamples / unit == pytest.approx(plain.resamples, abs=1e-9)


@given(seeds, scales, scales)
def test_each_side_may_have_its_own_scale(seed, of_labels, of_values):
    labels, values = numbers(seed, targets=1)
    found = result_of(scorer_for(labels * of_labels), values * of_values).metrics
    larger = max(of_labels, of_values)
    y, x = labels[0] * (of_labels / larger), values[0] * (of_values / larger)
    assert found["pcc"] == pytest.approx(audmetric.pearson_cc(labels[0], values[0]), abs=1e-9)
    covariance = np.cov(x, y, bias=True)[0, 1]
    ccc = 2 * covariance / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
    assert found["ccc"] == pytest.approx(ccc, abs=1e-9)
    assert found["rmse"] / larger == pytest.approx(root_mean_squared_error(y, x))


def test_each_recording_may_have_its_own_scale_and_offset():
    labels, values = numbers(0)
    key = scorer_for(labels, metric="pcc", frames=[20] * 3, per_recording=True)
    uneven = values * np.repeat([1e-162, 1, 1e9], 20) + np.repeat([0, 1e6, 0], 20)
    assert result_of(key, uneven).score == pytest.approx(result_of(key, values).score)


def test_zeros_against_tiny_labels_are_not_perfect():
    labels = np.array([[3e-200, -3e-200]])
    assert result_of(scorer_for(labels, metric="rmse"), 0 * labels).score / 3e-200 == pytest.approx(
        1
    )


@given(seeds, st.sampled_from(["ccc", "pcc"]), st.sampled_from([1, -1, 3, 1e-162]), st.booleans())
def test_correlations_stay_within_their_bounds(seed, metric, factor, outliers):
    labels, _ = numbers(seed, targets=1)
    values = labels * factor
    if outliers:
        values[0, [0, 7]] = 1, -1
    result = result_of(scorer_for(labels, metric=metric), values)
    assert np.nanmax(np.abs([result.score, *result.resamples])) <= 1


def test_tiny_errors_can_still_be_compared():
    labels, values = (side * 1e-20 for side in numbers(0))
    good, poor = (result_of(scorer_for(labels, metric="mae"), labels + n * values) for n in (1, 2))
    assert paired_test(good, poor).better == "first"
    assert rank_intervals([good, poor]) == [(1, 1), (2, 2)]


def test_only_labelled_items_and_groups_are_counted():
    (labels, values), groups = numbers(0, targets=2), np.arange(60) // 6
    labels[:, 15:] = labels[0, :3] = np.nan
    few = scorer_for(labels, groups)
    assert (result_of(few, values).items, result_of(few, values).groups) == (15, 3)
    assert result_of(few.breakdown("Half")["a"], values).items == 7
    assert few.draws.groups == 10  # the weights stay paired with those of earlier scores
    labels[:, 6:] = np.nan
    assert result_of(scorer_for(labels, groups), values).interval is None
