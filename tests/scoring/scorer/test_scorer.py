import audmetric
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from affectboard_scoring import Report
from affectboard_scoring.metrics import METRICS, Metric
from tests.support.scorers import numbers, result_of, scorer_for

seeds = st.integers(0, 10**6)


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


def test_the_interval_is_the_middle_of_the_resamples():
    labels, values = numbers(1)
    result = result_of(scorer_for(labels), values)
    assert result.interval == pytest.approx(np.percentile(result.resamples, [2.5, 97.5]))


def test_confusion_and_recall_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    labels, values = random.integers(4, size=(1, 60)), random.integers(5, size=(1, 60))
    result = result_of(scorer_for(labels, classes=5), values.astype(float))
    matrix = [list(row.values()) for row in result.confusion.values()]
    assert matrix == sklearn.confusion_matrix(labels[0], values[0]).tolist()
    recall = sklearn.recall_score(labels[0], values[0], labels=range(4), average=None)
    assert list(result.recall.values()) == [*recall, None]
