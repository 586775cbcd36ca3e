"""Train End2You's network, and keep the running average of its weights."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeAlias

import torch
from torch import Tensor

from ...devices import has_bfloat16
from ...model import Tensors, prefixed
from ...recipes.recipe import Recipe
from ...training.adam import Adam
from ...training.seeds import Seed, choose
from ...training.trainer import Learner, Trainer
from . import End2YouSettings
from .network import Emo18Lstm

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]  # of a batch's outputs and labels

# The average trails the weights by an eighth of the steps so far, whatever the corpus's size.
_RECENCY = 7


class AveragedNetwork:
    """One network, its optimiser, and the running average of its weights, which predicts."""

    def __init__(
        self, network: Emo18Lstm, loss: Loss, settings: End2YouSettings, bfloat16: bool
    ) -> None:
        self.network = network
        self.loss = loss
        self.settings = settings
        self.bfloat16 = bfloat16
        self.adam = Adam(dict(network.named_parameters()), settings.rate)
        self.average = deepcopy(network)
        # A copy's weights are not in the one block that cuDNN wants.
        self.average.lstm.flatten_parameters()
        self._averages, self._latest = _floats(self.average), _floats(network)

    def step(self, frames: Tensor, counts: list[int], wanted: Tensor) -> float:
        """Learn from one batch, and return its loss."""
        device, parameters = self.network.head.weight.device, list(self.network.parameters())
        self.network.train().zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
            outputs = self.network(frames.to(device), counts)
        loss = self.loss(outputs, wanted.to(device))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, self.settings.gradient_norm, foreach=True)
        self.adam.step([parameter.grad for parameter in parameters if parameter.grad is not None])
        steps = self.adam.steps["head.bias"].item()
        torch._foreach_lerp_(self._averages, self._latest, _RECENCY / (steps + _RECENCY - 1))
        return loss.item()

    def state(self) -> Tensors:
        """The very tensors that its steps change."""
        weights = prefixed("weights", self.network.state_dict())
        average = prefixed("average", self.average.state_dict())
        return weights | average | self.adam.state()


def _floats(network: Emo18Lstm) -> list[Tensor]:
    """The weights and batch norm's statistics."""
    return [value for value in network.state_dict().values() if value.is_floating_point()]


class AveragedLearner(Learner):
    """One seed. The network must be on its device."""

    def __init__(self, network: Emo18Lstm, loss: Loss, settings: End2YouSettings) -> None:
        bfloat16 = has_bfloat16(network.head.weight.device)
        self.averaged = AveragedNetwork(network, loss, settings, bfloat16)

    def weights(self, member: int) -> Tensors:
        return self.averaged.average.state_dict()

    def state(self) -> Tensors:
        return self.averaged.state()


def best_of_seeds(
    learner_for: Callable[[int], AveragedLearner], recipe: Recipe, trainer: Trainer
) -> tuple[Tensors, dict[str, Any]]:
    """The best weights, and what `Recipe.finish` takes about their training."""
    settings, judge = recipe.settings, recipe.task.judge
    assert isinstance(settings, End2YouSettings)
    trainer.learners = settings.seeds
    seeds: list[Seed] = []
    for seed in range(1, settings.seeds + 1):
        learner = learner_for(seed)
        seeds += trainer.train(learner, [f"seed {seed}"], judge, settings.epochs)
    averaged = learner.averaged
    return choose(seeds, judge).weights, {
        "seeds": seeds,
        "parameters": sum(parameter.numel() for parameter in averaged.network.parameters()),
        "notes": ["The convolutions were trained in bfloat16."] if averaged.bfloat16 else [],
    }
