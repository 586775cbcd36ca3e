"""Train End2You's network, and predict with the running average of its weights."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property

import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import VALIDATION

from ...devices import generator, has_bfloat16, pick_device
from ...heads.objectives import Objective, objective_of
from ...media.clips import Clips
from ...model import Model, Tensors, prefixed
from ...options import Options
from ...recipes.audio import AudioRecipe
from ...recipes.recipe import Fit
from ...training.adam import Adam
from ...training.seeds import Seed, choose
from ...training.trainer import Learner, Tick, Trainer
from . import End2YouSettings
from .network import Emo18Lstm, framed

_CLIPS_AT_ONCE = 32
# The average trails the weights by an eighth of the steps so far, whatever the corpus's size.
_RECENCY = 7


class AveragedNetwork:
    """One network, its optimiser, and the running average of its weights, which predicts."""

    def __init__(
        self, network: Emo18Lstm, objective: Objective, settings: End2YouSettings, bfloat16: bool
    ) -> None:
        self.network = network
        self.objective = objective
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
        loss = self.objective.mean_loss(outputs, wanted.to(device))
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


@torch.inference_mode()
def outputs_of(
    network: Emo18Lstm, clips: Clips, places: Sequence[int], tick: Callable[[int], None]
) -> Tensor:
    """In float32, whatever the training used.

    Clips of like length go together, which spares the LSTM padding.
    """
    network.eval()
    outputs = torch.empty(len(places), network.head.out_features)
    order = torch.tensor([clips.length(place) for place in places]).argsort(stable=True)
    for number, batch in enumerate(order.split(_CLIPS_AT_ONCE)):
        tick(number * _CLIPS_AT_ONCE)
        frames, counts = framed([clips[places[row]] for row in batch])
        outputs[batch] = network(frames.to(network.head.weight.device), counts).cpu()
    return outputs


class _WaveformLearner(Learner):
    def __init__(self, recipe: "End2You", seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        examples = recipe.examples()
        self.rows, self.wanted = examples.rows, examples.wanted
        network = Emo18Lstm(self.wanted.shape[1], seed).to(recipe.device)
        self.averaged = AveragedNetwork(
            network, recipe.objective, recipe.settings, has_bfloat16(recipe.device)
        )

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        order = torch.randperm(len(self.rows), generator=generator(self.seed, epoch))
        batches, total = order.split(self.recipe.settings.batch), 0.0
        for number, batch in enumerate(batches):
            tick(number / len(batches))
            waves = [self.recipe.clips[place] for place in self.rows[batch].tolist()]
            total += len(batch) * self.averaged.step(*framed(waves), self.wanted[batch])
        return [total / len(order)]

    def validation_values(self, member: int, tick: Tick) -> Floats:
        places = self.recipe.places(VALIDATION)
        outputs = outputs_of(self.averaged.average, self.recipe.clips, places, lambda done: tick(1))
        return self.recipe.objective.decode(outputs)

    def weights(self, member: int) -> Tensors:
        return self.averaged.average.state_dict()

    def state(self) -> Tensors:
        return self.averaged.state()


class End2You(AudioRecipe):
    settings: End2YouSettings
    revision = 2
    packages = ("av", "soxr")

    @cached_property
    def objective(self) -> Objective:
        return super().objective.linear()

    def places(self, split: str) -> range:
        """The places of a split's clips among all."""
        return range(len(self.task.ids))[self.task.slices[split]]

    def fit(self, trainer: Trainer) -> Fit:
        self.clips.open_all()
        trainer.learners = self.settings.seeds
        seeds: list[Seed] = []
        for seed in range(1, trainer.learners + 1):
            learner = _WaveformLearner(self, seed)
            seeds += trainer.train(learner, [f"seed {seed}"], self.task.judge, self.settings.epochs)
        model = self.model(choose(seeds, self.task.judge).weights)
        predictions = {
            split: _values(model, self.clips, self.places(split), self.device)
            for split in self.task.predicted_splits
        }
        parameters = sum(parameter.numel() for parameter in learner.averaged.network.parameters())
        notes = ["The convolutions were trained in bfloat16."] if learner.averaged.bfloat16 else []
        return Fit(model, predictions, seeds, parameters, notes=notes)

    @classmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        clips.open_all()
        return _values(model, clips, range(len(clips.files)), pick_device(options.device))


def _values(model: Model, clips: Clips, places: range, device: torch.device) -> Floats:
    network = Emo18Lstm(len(model.tensors["head.bias"]))
    network.load_state_dict(model.tensors)
    report = clips.workspace.report
    outputs = outputs_of(
        network.to(device), clips, places, lambda done: report("Predicting", done, len(places))
    )
    return objective_of(model).decode(outputs)
