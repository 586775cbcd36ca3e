import numpy as np
import pytest
from scipy.special import expit, softmax

from affectboard_baselines.decisions import tuned_rules
from affectboard_baselines.task import Task
from affectboard_scoring.kinds.definition import MetricDefinition
from tests.baselines.planted import track_in, write_planted


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    return folder, write_planted(folder, (600, 100, 600)).to_numpy()


def scores(folder, slug, metric, soft, faithful=False):
    """On the test split, as the scores are and with tuned rules."""
    track = track_in(folder, slug)
    track.definition.metrics = [MetricDefinition(name=metric)]
    task = Task(track)
    rules = [[{}], tuned_rules(task, soft, faithful)]
    values = [task.outputs.values(soft[task.rows("test")], one) for one in rules]
    return [track.scorer("test").score(one) for one in values], values[1]


def test_a_threshold_follows_the_ranking_metric(planted):
    folder, features = planted
    timid = expit(features[:, 6:] + np.random.default_rng(0).normal(size=(1300, 2)) - 4)
    (plain, tuned), by_f1 = scores(folder, "labels", "f1", timid, faithful=True)
    assert plain < 0.2 and tuned > 0.55
    by_accuracy, by_uar = (scores(folder, "labels", one, timid)[1] for one in ("accuracy", "uar"))
    assert by_accuracy[0].mean() < by_f1[0].mean() < by_uar[0].mean()


def test_cut_points_spread_out_ordered_classes(planted):
    folder, features = planted
    timid = softmax(0.05 * features[:, 5:6] * np.arange(4) + [1, 0, 0, 0], axis=1)
    (plain, tuned), _ = scores(folder, "ordered", "kappa", timid, faithful=True)
    assert plain == 0 and tuned > 0.8


@pytest.mark.parametrize(("slug", "metric"), [("numbers", "ccc"), ("classes", "uar")])
def test_numbers_and_classes_are_tuned_unless_a_paper_is_followed(slug, metric, planted):
    folder, features = planted
    timid = 0.5 + 0.02 * features[:, :2]
    if slug == "classes":
        timid = softmax(0.5 * features[:, 2:5] + [1.2, 0, 0], axis=1)
    (plain, tuned), _ = scores(folder, slug, metric, timid)
    assert tuned > plain + 0.2
    assert scores(folder, slug, metric, timid, faithful=True)[0] == [plain, plain]
