"""Fused Adam over tensors that the caller can slice, save and restore."""

from collections.abc import Sequence

import torch
from torch.optim.adam import adam

from ..model import Tensors, prefixed


class Adam:
    """Its state is kept under the names of the weights."""

    def __init__(self, weights: Tensors, rate: float, decay: float = 0.0) -> None:
        self.weights, self.rate, self.decay = weights, rate, decay
        self.means = {name: torch.zeros_like(value) for name, value in weights.items()}
        self.squares = {name: torch.zeros_like(value) for name, value in weights.items()}
        self.steps = {name: torch.zeros((), device=value.device) for name, value in weights.items()}

    def step(self, gradients: Sequence[torch.Tensor]) -> None:
        """Each gradient must be laid out in memory as its weight is."""
        with torch.no_grad():
            adam(
                [*self.weights.values()],
                [*gradients],
                [*self.means.values()],
                [*self.squares.values()],
                [],
                [*self.steps.values()],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.rate,
                weight_decay=self.decay,
                eps=1e-8,
                maximize=False,
            )

    def state(self) -> Tensors:
        """The very tensors that its steps change."""
        return (
            prefixed("means", self.means)
            | prefixed("squares", self.squares)
            | prefixed("steps", self.steps)
        )
