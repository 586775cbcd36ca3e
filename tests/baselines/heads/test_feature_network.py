import pytest
import torch
from torch.testing import assert_close

from affectboard_baselines.devices import generator
from affectboard_baselines.heads.feature_network import FeatureNetworkSettings
from affectboard_baselines.heads.feature_network.layers import (
    backward,
    forward,
    initial_weights,
    outputs_of,
)
from affectboard_baselines.heads.feature_network.learner import StackedSeeds
from affectboard_baselines.heads.objectives import Classes, Scores
from benchmarks.plain_audio import feature_epoch, feature_network

SCORES = Scores(list("abc"), [0] * 3, [1] * 3)


@pytest.mark.parametrize(
    "objective", [SCORES, Classes(["kind"], list("abc"))], ids=["scores", "classes"]
)
def test_stacked_seeds_give_the_plain_outputs_and_gradients(objective):
    torch.manual_seed(0)
    seeds = [
        {n: w + 0.05 * torch.randn_like(w) for n, w in initial_weights(seed, 20, 3).items()}
        for seed in range(3)
    ]
    weights = {name: torch.stack([seed[name] for seed in seeds]) for name in seeds[0]}
    rows, wanted = torch.randn(3, 8, 20), torch.eye(3)[torch.randint(3, (3, 8))]
    tape, gradients = [], {name: torch.empty_like(value) for name, value in weights.items()}
    outputs = forward(weights, rows, tape)
    backward(weights, objective.gradient(outputs, wanted) / 8, tape, gradients)
    for place, seed in enumerate(seeds):
        plain = feature_network(20, 3, seed)
        expected = plain(rows[place])
        if objective is SCORES:
            loss = (expected.sigmoid() - wanted[place]).square().mean(0).sum()
        else:
            loss = torch.nn.functional.cross_entropy(expected, wanted[place].argmax(1))
        loss.backward()
        assert_close(outputs[place], expected)
        assert_close(objective.losses(outputs, wanted)[place].mean(), loss)
        for gradient, parameter in zip(gradients.values(), plain.parameters(), strict=True):
            assert_close(gradient[place].view_as(parameter), parameter.grad)


def test_stacked_training_follows_plain_adam_after_a_seed_stops():
    torch.manual_seed(0)
    features, labels = torch.randn(44, 20), torch.rand(44, 3)
    learner = StackedSeeds(
        features, torch.arange(44), labels, slice(0), SCORES, FeatureNetworkSettings(seeds=3)
    )
    plain = feature_network(20, 3, learner.weights(2))
    adam = torch.optim.Adam(plain.parameters(), 1e-3, weight_decay=1e-4)
    for epoch, members in enumerate([[0, 1, 2], [0, 2]], 1):
        learner.train_epoch(epoch, members, lambda share: None)
        feature_epoch(
            plain, adam, features, labels, torch.randperm(44, generator=generator(3, epoch))
        )
    assert_close(outputs_of(learner.weights(2), features), plain(features), atol=1e-4, rtol=0)
