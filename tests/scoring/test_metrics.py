from dataclasses import replace

import audmetric
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from affectboard_scoring import Report, paired_test, rank_intervals
from affectboard_scoring.metrics import CLASSES, METRICS, Metric
from affectboard_scoring.resampling.draws import Draws
from affectboard_scoring.resampling.statistics import significant_gains
from tests.support.scorers import result_of, scorer_for

seeds = st.integers(0, 10**6)
ORACLES = {
    "ccc": audmetric.concordance_cc,
    "pcc": audmetric.pearson_cc,
    "rmse": sklearn.root_mean_squared_error,
    "mae": sklearn.mean_absolute_error,
}


def numbers(seed, rows=60, targets=3):
    random = np.random.default_rng(seed)
    labels = random.normal(size=(targets, rows))
    return labels, random.uniform(-2, 2) * labels + random.normal(random.normal(), 1, labels.shape)


def guesses(seed, rows=60):
    """Class 4 is never a label, but is predicted."""
    random = np.random.default_rng(seed)
    labels = random.integers(4, size=(1, rows))
    return labels, np.where(
        random.random(rows) < 0.5, labels, random.integers(5, size=rows)
    ).astype(float)


@given(seeds)
def test_numeric_metrics_agree_with_the_oracles(seed):
    labels, values = numbers(seed)
    result = result_of(scorer_for(labels), values)
    for name, oracle in ORACLES.items():
        expected = [oracle(y, x) for y, x in zip(labels, values, strict=True)]
        assert list(result.per_target[name].values()) == pytest.approx(expected, abs=1e-12)
        assert result.metrics[name] == pytest.approx(np.mean(expected), abs=1e-12)


@given(seeds)
def test_class_metrics_agree_with_scikit_learn(seed):
    labels, values = guesses(seed)
    y, x, present = labels[0], values[0].astype(int), np.unique(labels)
    result = result_of(scorer_for(labels, classes=5), values)
    assert result.score == pytest.approx(
        sklearn.recall_score(y, x, labels=present, average="macro")
    )
    assert result.metrics["accuracy"] == pytest.approx(sklearn.accuracy_score(y, x))
    assert result.metrics["macro_f1"] == pytest.approx(
        sklearn.f1_score(y, x, labels=present, average="macro")
    )
    matrix = [list(row.values()) for row in result.confusion.values()]
    assert matrix == sklearn.confusion_matrix(y, x, labels=range(5)).tolist()
    assert result.recall["c4"] is None


@given(seeds)
def test_the_order_of_items_changes_nothing(seed):
    labels, values = numbers(seed)
    groups, order = np.arange(60) % 7, np.random.default_rng(seed).permutation(60)
    plain, shuffled = (
        result_of(scorer_for(labels, groups), values),
        result_of(scorer_for(labels[:, order], groups[order]), values[:, order]),
    )
    assert (shuffled.score, *shuffled.interval) == pytest.approx(
        (plain.score, *plain.interval), abs=1e-12
    )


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


@given(seeds)
def test_a_missing_label_leaves_out_that_item_for_that_target(seed):
    labels, values = numbers(seed)
    missing = np.random.default_rng(seed).random(labels.shape) < 0.3
    result = result_of(scorer_for(np.where(missing, np.nan, labels)), values)
    for name, oracle in ORACLES.items():
        expected = [
            oracle(y[~gone], x[~gone]) for y, x, gone in zip(labels, values, missing, strict=True)
        ]
        assert list(result.per_target[name].values()) == pytest.approx(expected, abs=1e-12)


def test_a_missing_class_label_leaves_out_that_item():
    result = result_of(
        scorer_for(np.array([[0, 0, 1, np.nan]]), [0, 1, 2, 3], classes=2),
        np.array([[0.0, 1, 1, 0]]),
    )
    assert (result.score, result.metrics["accuracy"]) == pytest.approx((0.75, 2 / 3))


def naive_resamples(groups, score_rows):
    members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    weights = np.concatenate(list(Draws("test", len(members)).blocks()))
    assert (weights.sum(axis=1) == len(members)).all()
    return [
        score_rows(
            np.concatenate([rows for rows, n in zip(members, row, strict=True) for _ in range(n)])
        )
        for row in weights
    ]


@pytest.mark.parametrize("metric", ["ccc", "pcc", "rmse"])
def test_the_fast_bootstrap_equals_rescoring_each_resample(metric):
    (labels, values), groups = numbers(1, targets=2), np.random.default_rng(0).permutation(60) % 9
    naive = naive_resamples(
        groups,
        lambda rows: np.mean(
            [ORACLES[metric](y[rows], x[rows]) for y, x in zip(labels, values, strict=True)]
        ),
    )
    result = result_of(scorer_for(labels, groups, metric=metric), values)
    assert result.resamples == pytest.approx(naive, abs=1e-10)
    assert result.interval == pytest.approx(np.percentile(naive, [2.5, 97.5]), abs=1e-10)


def test_the_fast_bootstrap_of_uar_skips_classes_that_a_resample_lacks():
    (labels, values), groups = guesses(2, rows=14), np.arange(14) % 7
    y, x = labels[0], values[0]
    naive = naive_resamples(
        groups, lambda rows: np.mean([(x[rows][y[rows] == c] == c).mean() for c in set(y[rows])])
    )
    assert result_of(scorer_for(labels, groups, classes=5), values).resamples == pytest.approx(
        naive
    )


def test_the_weights_are_fixed_for_good():
    assert next(Draws("high/test", 8).blocks())[0].tolist() == [3, 1, 1, 0, 1, 2, 0, 0]


def test_recordings_are_joined_or_averaged():
    (labels, values), frames = numbers(3, targets=1), [10, 20, 30]
    parts = [
        audmetric.concordance_cc(y, x)
        for y, x in zip(np.split(labels[0], [10, 30]), np.split(values[0], [10, 30]), strict=True)
    ]
    joined = result_of(scorer_for(labels, [1, 0, 1], frames=frames), values)
    averaged = result_of(scorer_for(labels, [1, 0, 1], frames=frames, per_recording=True), values)
    assert joined.score == pytest.approx(audmetric.concordance_cc(labels[0], values[0]))
    assert averaged.score == pytest.approx(np.mean(parts))
    assert averaged.resamples == pytest.approx(
        naive_resamples(np.array([1, 0, 1]), lambda rows: np.mean(np.take(parts, rows)))
    )


def test_a_breakdown_scores_each_part_on_its_own():
    labels, values = numbers(4, targets=1)
    parts = scorer_for(labels).breakdown("Half")
    assert result_of(parts["a"], values).score == pytest.approx(
        audmetric.concordance_cc(labels[0, 1::2], values[0, 1::2])
    )
    assert result_of(parts["b"], values).items == 30


def test_a_division_shares_no_group_and_depends_on_its_secret():
    key = scorer_for(numbers(5)[0], np.arange(60) % 20).key
    public, private = key.divide(0.25, "one")
    assert (public.chosen ^ private.chosen).all()
    assert len(set(key.groups[private.chosen]) - set(key.groups[public.chosen])) == 5
    assert (key.divide(0.25, "two")[1].chosen != private.chosen).any()


def test_one_group_gives_no_interval():
    labels, values = numbers(6)
    assert result_of(scorer_for(labels, np.zeros(60, dtype=int)), values).interval is None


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


def test_the_correction_holds_false_findings_to_five_percent_and_still_finds_real_ones():
    random, false_findings = np.random.default_rng(0), 0
    for _ in range(100):
        gains = random.normal(size=100)
        gains[0] = 6
        found = significant_gains(gains, gains[:, None] + random.normal(size=(100, 1000)))
        assert found[0]
        false_findings += found[1:].any()
    assert false_findings <= 5


def random_pairs(metric, seed):
    """Some labels are missing, and with them whole groups."""
    labels, values = guesses(seed) if metric.takes == CLASSES else numbers(seed, targets=2)
    labels = np.where(np.random.default_rng(seed).random(labels.shape) < 0.4, np.nan, labels)
    return labels, values, 5 if metric.takes == CLASSES else 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("metric", METRICS.built_in.values(), ids=METRICS.built_in)
def test_each_fast_path_gives_what_its_function_gives(metric, seed, monkeypatch):
    labels, values, classes = random_pairs(metric, seed)
    groups = np.arange(60) % (5, 30, 60)[seed]
    if seed == 2:
        monkeypatch.setattr("affectboard_scoring.metrics.sums._MOST_DENSE_CELLS", 0)
    fast = result_of(scorer_for(labels, groups, classes, metric.name), values)
    monkeypatch.setitem(METRICS.built_in, metric.name, replace(metric, fast=None))
    plain = result_of(scorer_for(labels, groups, classes, metric.name), values)
    assert fast.targets == pytest.approx(plain.targets, abs=1e-12)
    assert fast.resamples == pytest.approx(plain.resamples, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("metric", METRICS.built_in.values(), ids=METRICS.built_in)
def test_each_metric_says_what_it_is_with_an_example(metric):
    assert ">>>" in metric.function.__doc__


def test_a_metric_that_no_track_asks_for_is_never_computed(monkeypatch):
    monkeypatch.setitem(METRICS.built_in, "broken", Metric("broken", "Broken", lambda *_: 1 / 0))
    labels, values = numbers(0)
    scorer = scorer_for(labels)
    assert list(scorer.report(values).by_metric) == ["ccc"]
    assert list(result_of(scorer, values).metrics) == ["ccc", "pcc", "rmse", "mae"]


def test_a_report_of_a_thousand_classes_grows_with_the_items_alone():
    def size(classes):
        random = np.random.default_rng(0)
        labels, others = random.integers(classes, size=(2, 1, 20_000))
        values = np.where(random.random(labels.shape) < 0.5, labels, others).astype(float)
        report = scorer_for(labels, np.arange(20_000) % 563, classes).report(values)
        assert Report.from_json(report.to_json()) == report
        return len(report.to_json())

    assert size(1_000) < 3 * size(100) < 300_000
