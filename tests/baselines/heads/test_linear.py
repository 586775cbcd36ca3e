import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from affectboard_baselines.decisions import tuned_rules
from affectboard_baselines.heads import ridge_paths
from affectboard_baselines.heads.linear import fit_linear
from affectboard_baselines.task import Task
from affectboard_baselines.workspace import Workspace
from tests.baselines.planted import TRACKS, track_in, write_planted


@pytest.mark.parametrize("few", [0, 1_000], ids=["conjugate gradients", "covariances"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_each_solver_agrees_with_scikit_learn(few, form, monkeypatch):
    monkeypatch.setattr(ridge_paths, "_FEW_FEATURES", few)
    random = np.random.default_rng(0)
    features = (random.random((60, 20)) * (random.random((60, 20)) < 0.4)).astype(np.float32)
    wanted = (features[:, :2] + 0.1 * random.random((60, 2))).astype(np.float32)
    wanted[::7, 1] = np.nan
    folds = np.arange(60) % 3
    path = ridge_paths.ridge_path(form(features), wanted, folds)
    found = next(one for one in path if one.strength == 1)
    oracle = Ridge(alpha=features.var(0).sum())
    for output, labels in enumerate(wanted.T):
        known = ~np.isnan(labels)
        oracle.fit(features[known], labels[known])
        np.testing.assert_allclose(found.slopes[:, output], oracle.coef_, atol=0.01)
        assert found.intercept[output] == pytest.approx(oracle.intercept_, abs=0.01)
        oracle.fit(features[known & (folds != 1)], labels[known & (folds != 1)])
        unseen = (features[1::3] - features[known].mean(0)) @ oracle.coef_ + labels[known].mean()
        np.testing.assert_allclose(found.out_of_fold[1::3, output], unseen, atol=0.01)


@pytest.mark.parametrize("slug", TRACKS)
def test_learns_every_kind(slug, tmp_path):
    features = write_planted(tmp_path).to_numpy() * 1e3 + 1e5
    features[::50, 0] = np.nan
    track = track_in(tmp_path, slug)
    task = Task(track)
    found = fit_linear(features, task, Workspace(tmp_path))
    values = task.outputs.values(found.soft[task.rows("test")], tuned_rules(task, found.soft))
    assert track.scorer("test").score(values) > 0.7


def test_out_of_fold_scores_know_nothing_of_their_own_labels(tmp_path):
    write_planted(tmp_path)
    task = Task(track_in(tmp_path, "numbers"))
    noise = np.random.default_rng(1).normal(size=(task.row_count, 1_100))
    found, training = fit_linear(noise, task, Workspace(tmp_path)), task.rows("train")
    assert abs(np.corrcoef(found.soft[training, 0], task.training[0])[0, 1]) < 0.2
