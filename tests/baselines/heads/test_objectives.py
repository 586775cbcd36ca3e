import pytest
import torch
from torch.testing import assert_close

from affectboard_baselines.heads.feature_network import FeatureNetworkSettings
from affectboard_baselines.heads.feature_network.learner import StackedSeeds
from affectboard_baselines.heads.objectives import Classes, Objective, Scores, objective_for
from affectboard_baselines.task import Task
from tests.baselines.planted import track_in, write_planted

SCORES = Scores(list("abc"), [0] * 3, [1] * 3)


class AbsoluteScores(Scores):
    def losses(self, outputs, wanted):
        return (self.estimates(outputs) - wanted).abs().sum(-1)


@pytest.mark.parametrize("objective", [SCORES, SCORES.linear(), Classes(["kind"], list("abc"))])
def test_a_written_out_gradient_is_that_of_autograd(objective):
    torch.manual_seed(0)
    outputs, wanted = torch.randn(2, 8, 3), torch.rand(2, 8, 3).softmax(-1)
    if objective.graded:
        wanted[:, ::3, 1] = torch.nan
    assert type(objective).gradient is not Objective.gradient
    expected = Objective.gradient(objective, outputs, wanted)
    assert_close(objective.gradient(outputs, wanted), expected)


@pytest.mark.parametrize("slug", ["parts", "ordered", "probabilities"])
@pytest.mark.parametrize("linear", [False, True])
def test_so_is_that_of_any_kind_with_missing_labels(slug, linear, tmp_path):
    write_planted(tmp_path, (30, 9, 9))
    task = Task(track_in(tmp_path, slug))
    objective = objective_for(task.outputs)
    objective = objective.linear() if linear else objective
    wanted = objective.encode(task.labels[:, 36:42])  # the last three are test items
    outputs = torch.randn(wanted.shape, generator=torch.Generator().manual_seed(0))
    gradient = objective.gradient(outputs, wanted)
    assert_close(gradient, Objective.gradient(objective, outputs, wanted))
    assert gradient[:3].all() and not gradient[3:].any()


def test_a_new_loss_needs_no_gradient_and_inherits_no_wrong_one():
    torch.manual_seed(0)
    objective = AbsoluteScores(list("abc"), [0] * 3, [1] * 3, sigmoid=False)
    features = torch.randn(64, 3)
    assert_close(objective.gradient(features, torch.zeros(64, 3)), features.sign())
    settings = FeatureNetworkSettings(seeds=1)
    learner = StackedSeeds(features, torch.arange(64), features, slice(0), objective, settings)
    losses = [learner.train_epoch(epoch, [0], lambda share: None)[0] for epoch in range(1, 11)]
    assert losses[-1] < losses[0] / 2
