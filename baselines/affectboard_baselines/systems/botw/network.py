"""Pandit et al.'s network.

Its first hidden layer is linear, the others are ReLU, and its outputs are linear.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from ...devices import generator
from ...features.bags import Sparse
from ...model import Model, Tensors
from .first_layer import sparse_product


@dataclass
class Network:
    weights: list[Tensor]  # each is inputs by outputs
    biases: list[Tensor]

    @classmethod
    def initial(
        cls, inputs: int, hidden: Sequence[int], outputs: int, seed: int, device: torch.device
    ) -> "Network":
        """Glorot-uniform weights and zero biases."""
        shapes, random = list(pairwise((inputs, *hidden, outputs))), generator(seed)
        weights = [
            torch.nn.init.xavier_uniform_(torch.empty(shape), generator=random) for shape in shapes
        ]
        return cls(
            [weight.to(device) for weight in weights],
            [torch.zeros(size, device=device) for _, size in shapes],
        )

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Network":
        """The inverse of `tensors`."""
        layers = range(len(tensors) // 2)
        return cls(
            [tensors[f"weight{layer}"] for layer in layers],
            [tensors[f"bias{layer}"] for layer in layers],
        )

    def tensors(self) -> Tensors:
        """The weights and biases by name."""
        kinds = {"weight": self.weights, "bias": self.biases}
        return {
            f"{kind}{layer}": value
            for kind, values in kinds.items()
            for layer, value in enumerate(values)
        }

    def scaled(self, factors: Tensor) -> "Network":
        """The network whose outputs are this one's times `factors`."""
        return Network(
            [*self.weights[:-1], self.weights[-1] * factors],
            [*self.biases[:-1], self.biases[-1] * factors],
        )

    def folded(self) -> "Network":
        """Without dropout, the linear layer and the next are one.

        In the result, every hidden layer is ReLU.
        """
        if len(self.weights) == 1:
            return self
        (first, second, *weights), (first_bias, second_bias, *biases) = self.weights, self.biases
        return Network([first @ second, *weights], [first_bias @ second + second_bias, *biases])

    @torch.no_grad()
    def sums(self, rows: Sparse) -> list[Tensor]:
        """What each layer of a folded network sums to, before its activation."""
        sums = [sparse_product(rows, self.weights[0]).add_(self.biases[0])]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            sums.append(torch.addmm(bias, sums[-1].relu(), weight))
        return sums

    @torch.no_grad()
    def outputs(self, rows: Sparse) -> Tensor:
        """Rows by outputs, without noise or dropout."""
        return self.folded().sums(rows)[-1]


def networks_of(model: Model) -> list[list[Network]]:
    """For each group of outputs, every seed's network. The chosen one is first."""
    return [
        [Network.from_tensors(model.part(f"{place}/{number}")) for number in range(count)]
        for place, count in enumerate(model.details["networks"])
    ]
