"""Every metric and variant, through a scorer, against scikit-learn, SciPy or audmetric."""

from dataclasses import replace

import numpy as np
import pytest

from affectboard_scoring.metrics import METRICS
from affectboard_scoring.scorer.measures import metric_for
from tests.support.oracles import CASES, cases, scores_of
from tests.support.scorers import resampled_rows, scorer_for

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TROUBLES = ["", "ties", "missing", "rare", "constant", "constant labels", "constant labels"]
BY_ORDER = cases(
    "spearman of numbers",
    "kendall of numbers",
    "auc of scores",
    "average_precision of scores",
    "eer of scores",
)


def assert_agrees(case, labels, values, groups, resamples=4, frames=None):
    """Resamples of a rank are summed in float32, and scores in float64."""
    found = scores_of(case.scorer(labels, groups, frames=frames).report(values))
    score = case.expected(labels, values, np.arange(labels.shape[1]))
    assert found[0] == pytest.approx(score, abs=1e-11, nan_ok=True)
    drawn = resampled_rows(np.repeat(groups, frames or 1))
    # The extremes are where a resample lacks a class, or a target's labels.
    places = [*range(resamples - 2), *np.argsort(found[1:])[[0, -1]]]
    if np.isfinite(score):
        expected = [case.expected(labels, values, drawn[place]) for place in places]
        assert found[1:][places] == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_every_metric_and_variant_has_an_oracle_and_an_example():
    ours = [one for metric in METRICS.built_in.values() for one in (metric, *metric.variants)]
    covered = [metric_for(case.metric, case.scorer(case.data(0)[0], None).kind) for case in CASES]
    assert [one.name for one in ours if one not in covered] == []
    assert all(">>>" in metric.function.__doc__ for metric in ours)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_scores_and_resamples_agree_with_the_oracle(case):
    for seed, trouble in enumerate(TROUBLES):
        groups = np.random.default_rng(seed).permutation(48) % (7, 48, 16)[seed % 3]
        assert_agrees(case, *case.data(seed, trouble=trouble), groups)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_frames_are_joined_and_drawn_with_their_recordings(case):
    data = case.data(1, trouble="missing")
    assert_agrees(case, *data, groups=[2, 0, 1, 0, 3], frames=[9, 1, 20, 8, 10])


@pytest.mark.parametrize("trouble", ["", "ties", "rare"])
@pytest.mark.parametrize("case", BY_ORDER, ids=str)
def test_ranks_of_many_rows_agree_with_the_oracle(case, trouble):
    labels, values = case.data(2, rows=3_000, trouble=trouble)
    assert_agrees(case, labels[:1], values[:1], np.arange(3_000) % 40)


@pytest.mark.parametrize("case", BY_ORDER, ids=str)
def test_ranks_of_a_few_rows_agree_with_the_oracle(case):
    for seed in range(12):
        rows = 2 + seed // 2
        labels, values = case.data(seed, rows, "ties")
        assert_agrees(case, labels[:1], values[:1], np.arange(rows) % 3)


def test_kendall_keeps_its_digits_when_nearly_all_labels_are_tied():
    (case,) = cases("kendall of numbers")
    labels, values = case.data(0, rows=30_000, trouble="rare")
    assert_agrees(case, labels[:1], values[:1].round(1), np.arange(30_000) % 3)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_fast_path_gives_what_its_function_gives(case, monkeypatch):
    monkeypatch.setattr("affectboard_scoring.resampling.draws.RESAMPLES", 60)
    metric = METRICS[case.metric]
    variants = [replace(one, fast=None) for one in metric.variants]
    for seed, trouble in enumerate(["", "ties", "missing", "rare"]):
        labels, values = case.data(seed, 14 if trouble == "missing" else 48, trouble)
        groups = np.arange(labels.shape[1]) % 12
        fast = scores_of(case.scorer(labels, groups).report(values))
        with monkeypatch.context() as patch:
            plain = replace(metric, fast=None, variants=variants)
            patch.setitem(METRICS.built_in, case.metric, plain)
            expected = scores_of(case.scorer(labels, groups).report(values))
        assert fast == pytest.approx(expected, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("case", cases("uar of classes", "weighted_f1 of classes"), ids=str)
def test_classes_that_are_counted_row_by_row_agree_too(case, monkeypatch):
    monkeypatch.setattr("affectboard_scoring.metrics.sums._MOST_DENSE_CELLS", 0)
    assert_agrees(case, *case.data(0, trouble="missing"), np.arange(48))


@pytest.mark.parametrize("scale", [1e-200, 1e-100, 1e15, 1e109])
@pytest.mark.parametrize(
    "case", [one for one in CASES if one.form in ("numbers", "scores")], ids=str
)
def test_huge_and_tiny_values_cost_no_precision(case, scale):
    labels, values = case.data(0, trouble="ties")
    plain = scores_of(case.scorer(labels, None).report(values))
    scaled_labels = labels * scale if case.form == "numbers" else labels
    scaled = scores_of(case.scorer(scaled_labels, None).report(values * scale))
    power = {"rmse": 1, "mae": 1, "mse": 2}.get(case.metric, 0)
    assert scaled == pytest.approx(plain * scale**power, rel=1e-6, abs=0 if power else 1e-9)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_no_labels_move_a_metric_further_than_it_declares(case):
    """The site's bound on what scores reveal rests on this."""
    labels, values = case.data(0)
    low, high = labels.min(), labels.max()
    # With class probabilities, the opposite of a label is the next class.
    opposite = np.roll(labels, 1, axis=0) if len(labels) > 2 else low + high - labels
    spec = case.scorer(labels, None).spec.ranking
    span = high - low if spec.in_label_units else spec.span
    assert (span is None) == (case.metric in ("mse", "r2"))
    for file in (values, labels, opposite):
        found = [scores_of(case.scorer(one, None).report(file)) for one in (labels, opposite)]
        assert np.nanmax(found) - np.nanmin(found) <= (span or np.inf)


def test_probabilities_that_add_up_to_more_than_one_gain_nothing():
    (case,) = cases("log_loss of class probabilities")
    labels, values = case.data(0)
    scorer = case.scorer(labels, None)
    assert scorer.score(values * 1.019) == pytest.approx(scorer.score(values))


def test_a_certain_error_costs_a_finite_log_loss():
    scorer = scorer_for(np.ones((1, 1)), metric="log_loss", kind="detection", probabilities=True)
    assert scorer.score(np.zeros((1, 1))) == pytest.approx(36.04, abs=0.01)
