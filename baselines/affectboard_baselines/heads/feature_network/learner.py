"""Train the feature network's seeds side by side."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats

from ...devices import generator, one_thread
from ...model import Tensors, prefixed
from ...training.adam import Adam
from ...training.trainer import Learner, Tick
from ..objectives import Objective
from . import FeatureNetworkSettings
from .layers import backward, forward, initial_weights, outputs_of

# With their gradients and moments, about what a processor's cache holds.
_STACKED_WEIGHTS = 1_000_000


class StackedSeeds(Learner):
    def __init__(
        self,
        features: Tensor,
        rows: Tensor,
        wanted: Tensor,
        validation: Tensor | slice,
        objective: Objective,
        settings: FeatureNetworkSettings,
    ) -> None:
        """`rows` are the places among `features` to train on, and `wanted` their labels."""
        self.features = features
        self.validation = validation
        self.objective = objective
        self.settings = settings
        self.rows, self.wanted = rows.to(features.device), wanted.to(features.device)
        seeds = [
            initial_weights(seed + 1, features.shape[1], wanted.shape[1])
            for seed in range(settings.seeds)
        ]
        self.shapes = {name: value.shape for name, value in seeds[0].items()}
        flat = torch.stack(
            [torch.cat([value.ravel() for value in seed.values()]) for seed in seeds]
        )
        self.all_seeds = self._optimiser(flat.to(features.device))

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        together = len(members)
        if self.rows.is_cpu:
            together = max(1, _STACKED_WEIGHTS // self.all_seeds.weights["flat"].shape[1])
        losses: list[float] = []

        def tick_stack(share: float) -> None:
            tick(min(1, (len(losses) + share * together) / len(members)))

        for first in range(0, len(members), together):
            losses += self._train_stack(epoch, members[first : first + together], tick_stack)
        return losses

    def _train_stack(
        self, epoch: int, members: list[int], tick: Callable[[float], None]
    ) -> list[float]:
        count, batch = len(self.rows), self.settings.batch
        adam = self._optimiser(self._pack(self.all_seeds.weights["flat"][members]))
        adam.means["flat"] = self._pack(self.all_seeds.means["flat"][members])
        adam.squares["flat"] = self._pack(self.all_seeds.squares["flat"][members])
        adam.steps["flat"].fill_((epoch - 1) * math.ceil(count / batch))
        flat_gradient = torch.empty_like(adam.weights["flat"])
        weights, gradients = self._layers(adam.weights["flat"]), self._layers(flat_gradient)
        orders = torch.stack(
            [torch.randperm(count, generator=generator(member + 1, epoch)) for member in members]
        )
        wanted, outputs = self.wanted[orders], []
        batches = zip(self.rows[orders].split(batch, 1), wanted.split(batch, 1), strict=True)
        with torch.inference_mode(), one_thread():
            for step, (places, targets) in enumerate(batches):
                if step % 256 == 0:
                    tick(step * batch / count)
                tape: list[Tensor] = []
                outputs.append(forward(weights, torch.embedding(self.features, places), tape))
                gradient = self.objective.gradient(outputs[-1], targets).div_(places.shape[1])
                backward(weights, gradient, tape, gradients)
                adam.step([flat_gradient])
        for part in ("weights", "means", "squares"):
            layers = self._layers(getattr(adam, part)["flat"]).values()
            getattr(self.all_seeds, part)["flat"][members] = torch.cat(
                [layer.flatten(1) for layer in layers], 1
            )
        return self.objective.losses(torch.cat(outputs, 1), wanted).mean(1).tolist()

    def _optimiser(self, flat: Tensor) -> Adam:
        return Adam({"flat": flat}, self.settings.rate, self.settings.weight_decay)

    def _pack(self, by_seed: Tensor) -> Tensor:
        """Layer after layer, so that each is contiguous and Adam still sees one tensor."""
        return torch.cat(
            [part.flatten() for part in by_seed.split([s.numel() for s in self.shapes.values()], 1)]
        )

    def _layers(self, packed: Tensor) -> Tensors:
        sizes = [shape.numel() for shape in self.shapes.values()]
        parts = packed.split([size * (len(packed) // sum(sizes)) for size in sizes])
        return {
            name: part.view(-1, *shape)
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }

    def weights(self, member: int) -> Tensors:
        return {
            name: layer[0]
            for name, layer in self._layers(self.all_seeds.weights["flat"][member]).items()
        }

    def validation_values(self, member: int, tick: Tick) -> Floats:
        outputs = outputs_of(self.weights(member), self.features[self.validation])
        return self.objective.decode(outputs)

    def state(self) -> Tensors:
        return prefixed("weights", self.all_seeds.weights) | self.all_seeds.state()
