"""`mean_by`, `over` and `per_recording`, against the oracles on pandas' groups."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.support.oracles import CASES, CLASSES, cases, scores_of
from tests.support.scorers import numbers, resampled_rows, scorer_for

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS = 96
SYSTEM, LANGUAGE = np.arange(ROWS) % 16, np.arange(ROWS) % 2
LISTENER = np.random.default_rng(0).permutation(ROWS) % 9
SOME = cases(
    "ccc of numbers",
    "spearman of numbers",
    "uar of classes",
    "f1 of labels",
    "micro_f1 of labels",
    "log_loss of class probabilities",
)


def commonest(cells):
    return cells.mode().min()


def pooled(case, y, x, keys):
    """One row for each key."""
    if case.form == "class probabilities" and case.joint:
        labels = pd.Series(y.argmax(axis=1)).groupby(keys).agg(commonest)
        if case.metric == "uar":
            guesses = pd.Series(x.argmax(axis=1)).groupby(keys).agg(commonest)
            return np.eye(CLASSES)[labels], np.eye(CLASSES)[guesses]
        return np.eye(CLASSES)[labels], pd.DataFrame(x).groupby(keys).mean().to_numpy()
    if case.form == "positive":  # the vote is between that class and all others
        y, x = (y == 1).astype(float), (x == 1).astype(float)
    numeric = case.form == "numbers" or case.metric == "spearman"
    scores = numeric or case.form in ("scores", "probabilities", "class probabilities")
    table = pd.DataFrame if case.joint else pd.Series
    labels = table(y).groupby(keys).agg("mean" if numeric else commonest)
    guesses = table(np.where(np.isnan(y), np.nan, x)).groupby(keys)
    return labels.to_numpy(), guesses.agg("mean" if scores else commonest).to_numpy()


def plainly(case):
    return lambda y, x, rows: case.oracle(y[rows], x[rows])


def by(case, keys):
    return lambda y, x, rows: case.oracle(*pooled(case, y[rows], x[rows], keys[rows]))


def over(score, keys, drop_undefined):
    def mean(y, x, rows):
        scores = [score(y, x, rows[keys[rows] == key]) for key in np.unique(keys[rows])]
        return pd.Series(scores).mean(skipna=drop_undefined)

    return mean


def numbered_by_copy(keys, rows):
    """A value that is drawn twice with its group counts as two values."""
    return keys[rows] + (keys.max() + 1) * pd.Series(rows).groupby(rows).cumcount().to_numpy()


def assert_agrees(case, groups, make_score, trouble="", own_keys=None, frames=1, **how):
    """`make_score(rows, is_resample)` gives the oracle for the repeated rows."""
    labels, values = case.data(3, ROWS, trouble)
    columns = {"system": SYSTEM[::frames], "language": own_keys}
    if own_keys is None:
        columns["language"] = LANGUAGE
    if frames > 1:
        how["frames"] = [frames] * (ROWS // frames)
    scorer = case.scorer(labels, groups[::frames], columns=columns, **how)
    found = scores_of(scorer.report(values))
    drawn = [np.arange(ROWS), *resampled_rows(groups)[:3]]
    for place, rows in enumerate(drawn if np.isfinite(found[0]) else drawn[:1]):
        score = make_score(rows, is_resample=place > 0)
        expected = case.expected(labels[:, rows], values[:, rows], np.arange(len(rows)), score)
        assert found[place] == pytest.approx(expected, abs=1e-6, nan_ok=True)
    return found[0]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_mean_by_pools_anew_in_each_resample(case):
    def score(rows, is_resample):
        return by(case, SYSTEM[rows])

    assert_agrees(case, LISTENER, score, "missing" if case in SOME else "", mean_by="system")


@pytest.mark.parametrize("case", SOME, ids=str)
def test_means_that_lie_in_one_group_are_drawn_with_it(case):
    def score(rows, is_resample):
        return by(case, numbered_by_copy(SYSTEM, rows))

    assert np.isfinite(assert_agrees(case, SYSTEM // 2, score, mean_by="system"))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_over_is_the_mean_of_each_values_score(case):
    def score(rows, is_resample):
        return over(plainly(case), LANGUAGE[rows], is_resample)

    assert np.isfinite(assert_agrees(case, LISTENER, score, over="language"))


@pytest.mark.parametrize("case", SOME, ids=str)
def test_a_value_that_a_resample_lacks_drops_out(case):
    groups, keys = np.arange(ROWS) // 8, np.arange(ROWS) // 16
    assert any(len(set(keys[rows])) < 6 for rows in resampled_rows(groups)[:3])

    def score(rows, is_resample):
        return over(plainly(case), keys[rows], is_resample)

    assert np.isfinite(assert_agrees(case, groups, score, own_keys=keys, over="language"))


@pytest.mark.parametrize("case", SOME, ids=str)
def test_mean_by_comes_before_over(case, monkeypatch):
    monkeypatch.setattr("affectboard_scoring.resampling.draws._MOST_KEPT_CELLS", 3_000)

    def score(rows, is_resample):
        return over(by(case, SYSTEM[rows]), LANGUAGE[rows], is_resample)

    assert np.isfinite(assert_agrees(case, LISTENER, score, mean_by="system", over="language"))


@pytest.mark.parametrize("by_language", [False, True])
@pytest.mark.parametrize("case", SOME, ids=str)
def test_recordings_are_scored_apart_and_drawn_with_their_groups(case, by_language):
    recording = np.arange(ROWS) // 16
    languages = np.array([0, 0, 0, 0, 1, 1])

    def score(rows, is_resample):
        apart = over(plainly(case), numbered_by_copy(recording, rows), is_resample)
        return over(apart, languages[recording][rows], is_resample) if by_language else apart

    how = {"per_recording": True, "over": "language" if by_language else None}
    assert np.isfinite(assert_agrees(case, recording % 4, score, "", languages, 16, **how))


@pytest.mark.parametrize("metric", ["spearman", "kendall", "pcc"])
def test_a_constant_stays_one_when_it_is_averaged(metric):
    labels, values = numbers(0, ROWS)
    systems = np.random.default_rng(0).integers(12, size=ROWS)
    scorer = scorer_for(labels, metric=metric, columns={"system": systems}, mean_by="system")
    assert scorer.score(np.full_like(values, 0.1)) is None


def test_a_value_without_a_score_leaves_the_mean_without_one():
    labels, values = numbers(0, ROWS)
    values[:, LANGUAGE == 0] = 1
    scorer = scorer_for(labels, metric="pcc", columns={"language": LANGUAGE}, over="language")
    assert scorer.score(values) is None


def test_many_values_need_no_more_memory_than_few():
    labels, values = numbers(0, 4_000, targets=1)

    def peak(count):
        columns = {"topic": np.arange(4_000) % count}
        scorer = scorer_for(labels, np.arange(4_000), columns=columns, over="topic")
        tracemalloc.start()
        scorer.report(values)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) < 2 * peak(2)
