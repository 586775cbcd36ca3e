"""The feature network, for several seeds at once.

A batch of 8 is too small to keep a processor busy: a plain loop spends its time between operations. So
every tensor has the seeds as its first axis, and the backward pass is written out, without autograd.
"""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats

from ..adam import Adam
from ..devices import generator, one_thread
from ..model import Tensors, prefixed
from ..recipe import Settings
from ..training import Learner, Tick
from .objectives import Objective

HIDDEN = (128, 64, 32)
_NORMED_LAYERS = 2
_SLOPE = 0.01
_EPSILON = 1e-5
_STACKED_WEIGHTS = (
    1_000_000  # with their gradients and moments, about what a processor's cache holds
)
_aten = torch.ops.aten


def initial_weights(seed: int, inputs: int, outputs: int) -> Tensors:
    """Drawn as `nn.Linear` and `nn.LayerNorm` draw theirs."""
    random, weights = generator(seed), {}
    for layer, (before, after) in enumerate(pairwise((inputs, *HIDDEN, outputs))):
        for name, shape in (("weight", (after, before)), ("bias", (1, after))):
            weights[f"{name}{layer}"] = torch.empty(shape).uniform_(
                -(before**-0.5), before**-0.5, generator=random
            )
        if layer < _NORMED_LAYERS:
            weights |= {
                f"gain{layer}": torch.ones(1, after),
                f"shift{layer}": torch.zeros(1, after),
            }
    return weights


def forward(weights: Tensors, rows: Tensor, tape: list[Tensor] | None = None) -> Tensor:
    """Seeds by rows by outputs. `tape` receives what `backward` needs."""
    tape = [] if tape is None else tape
    for layer in range(len(HIDDEN) + 1):
        tape.append(rows)
        rows = torch.baddbmm(weights[f"bias{layer}"], rows, weights[f"weight{layer}"].mT)
        if layer < _NORMED_LAYERS:
            normed, mean, scale = torch.native_layer_norm(
                rows, rows.shape[-1:], None, None, _EPSILON
            )
            tape += [rows, mean, scale, normed]
            rows = torch.addcmul(weights[f"shift{layer}"], normed, weights[f"gain{layer}"])
        if layer < len(HIDDEN):
            rows = torch.nn.functional.leaky_relu_(rows, _SLOPE)
    return rows


def backward(weights: Tensors, slope: Tensor, tape: list[Tensor], gradients: Tensors) -> None:
    """Fill `gradients`, given the loss's gradient at the outputs."""
    for layer in reversed(range(len(HIDDEN) + 1)):
        if layer < _NORMED_LAYERS:
            normed, scale, mean, summed = (tape.pop() for _ in range(4))
            torch.sum(slope, 1, keepdim=True, out=gradients[f"shift{layer}"])
            torch.sum(slope * normed, 1, keepdim=True, out=gradients[f"gain{layer}"])
            slope, _, _ = _aten.native_layer_norm_backward.default(
                slope.mul_(weights[f"gain{layer}"]),
                summed,
                summed.shape[-1:],
                mean,
                scale,
                None,
                None,
                [1, 0, 0],
            )
        rows = tape.pop()
        torch.sum(slope, 1, keepdim=True, out=gradients[f"bias{layer}"])
        torch.bmm(slope.mT, rows, out=gradients[f"weight{layer}"])
        if layer:
            slope = _aten.leaky_relu_backward.default(
                slope.bmm(weights[f"weight{layer}"]), rows, _SLOPE, True
            )


def outputs_of(weights: Tensors, rows: Tensor) -> Tensor:
    """For one seed's weights."""
    return forward(
        {name: value[None].to(rows.device) for name, value in weights.items()}, rows[None]
    )[0]


class StackedSeeds(Learner):
    def __init__(
        self,
        features: Tensor,
        rows: Tensor,
        wanted: Tensor,
        validation: slice,
        objective: Objective,
        settings: Settings,
    ) -> None:
        """`rows` are the places among `features` to train on, and `wanted` is their encoded labels."""
        self.features, self.validation, self.objective, self.settings = (
            features,
            validation,
            objective,
            settings,
        )
        self.rows, self.wanted = rows.to(features.device), wanted.to(features.device)
        seeds = [
            initial_weights(seed + 1, features.shape[1], wanted.shape[1])
            for seed in range(settings["seeds"])
        ]
        self.shapes = {name: value.shape for name, value in seeds[0].items()}
        flat = torch.stack(
            [torch.cat([value.ravel() for value in seed.values()]) for seed in seeds]
        )
        self.all = self._optimiser(flat.to(features.device))

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        together = (
            max(1, _STACKED_WEIGHTS // self.all.weights["flat"].shape[1])
            if self.rows.is_cpu
            else len(members)
        )
        losses: list[float] = []

        def tick_stack(share: float) -> None:
            tick(min(1, (len(losses) + share * together) / len(members)))

        for first in range(0, len(members), together):
            losses += self._train_stack(epoch, members[first : first + together], tick_stack)
        return losses

    def _train_stack(
        self, epoch: int, members: list[int], tick: Callable[[float], None]
    ) -> list[float]:
        count, batch = len(self.rows), self.settings["batch"]
        adam = self._optimiser(self._pack(self.all.weights["flat"][members]))
        adam.means["flat"] = self._pack(self.all.means["flat"][members])
        adam.squares["flat"] = self._pack(self.all.squares["flat"][members])
        adam.steps["flat"].fill_((epoch - 1) * -(-count // batch))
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
                backward(
                    weights,
                    self.objective.gradient(outputs[-1], targets).div_(places.shape[1]),
                    tape,
                    gradients,
                )
                adam.step([flat_gradient])
        for part in ("weights", "means", "squares"):
            layers = self._layers(getattr(adam, part)["flat"]).values()
            getattr(self.all, part)["flat"][members] = torch.cat(
                [layer.flatten(1) for layer in layers], 1
            )
        return self.objective.losses(torch.cat(outputs, 1), wanted).mean(1).tolist()

    def _optimiser(self, flat: Tensor) -> Adam:
        return Adam({"flat": flat}, self.settings["rate"], self.settings["weight_decay"])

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
            name: layer[0] for name, layer in self._layers(self.all.weights["flat"][member]).items()
        }

    def validation_values(self, member: int, tick: Tick) -> Floats:
        outputs = outputs_of(self.weights(member), self.features[self.validation])
        return self.objective.decode(outputs)

    def state(self) -> Tensors:
        return prefixed("weights", self.all.weights) | self.all.state()
