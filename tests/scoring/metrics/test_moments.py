import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.oracles import cases
from tests.support.scorers import numbers, resampled_rows, result_of, scorer_for

seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from([1e3, 1e6, 1e9]))
def test_large_offsets_cost_no_precision(seed, offset):
    labels, values = numbers(seed)
    plain = result_of(scorer_for(labels), values)
    assert result_of(scorer_for(labels + offset), values + offset).metrics == pytest.approx(
        plain.metrics, abs=1e-6
    )
    assert result_of(scorer_for(labels), values + offset).metrics["pcc"] == pytest.approx(
        plain.metrics["pcc"], abs=1e-6
    )


@given(seeds, st.floats(-1e6, 1e6))
def test_a_constant_scores_zero_and_has_no_correlation(seed, constant):
    labels, values = numbers(seed)
    result = result_of(scorer_for(labels), np.full_like(values, constant))
    assert (result.score, result.interval, result.metrics["pcc"]) == (0, (0, 0), None)
    assert result_of(scorer_for(labels, metric="pcc"), np.full_like(values, constant)).score is None


@pytest.mark.parametrize(
    "case", cases("ccc of numbers", "pcc of numbers", "r2 of numbers"), ids=str
)
def test_an_outlier_costs_the_resamples_that_lack_it_no_precision(case):
    labels, values = case.data(0)
    labels[:, 0] = values[:, 0] = 1e9
    groups = np.arange(48) % 7
    expected = [case.expected(labels, values, rows) for rows in resampled_rows(groups)[:10]]
    found = case.scorer(labels, groups).report(values).resamples[:10]
    assert found == pytest.approx(expected, abs=1e-9)
