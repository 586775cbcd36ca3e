"""Train one bag-of-words network."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats

from ...devices import generator
from ...features.bags import Sparse
from ...model import Tensors, prefixed
from ...task import Judge
from ...training.trainer import Learner, Tick
from . import BotwSettings
from .first_layer import noisy_product
from .network import Network

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "adamax": torch.optim.Adamax,
    "adagrad": torch.optim.Adagrad,
    "rmsprop": partial(torch.optim.RMSprop, alpha=0.9),
}
_LEAST_RATIO = 0.05  # of covariance to MSE, which is a CCC of about 0.09


def paper_loss(outputs: Tensor, wanted: Tensor) -> Tensor:
    """(MSE / covariance)².

    That would drive a negative covariance further down, so below a floor it is its tangent.
    """
    error = (outputs - wanted).square().mean()
    covariance = ((outputs - outputs.mean()) * (wanted - wanted.mean())).mean()
    ratio = covariance / (error if covariance > 0 else error.detach())
    return ratio**-2 if ratio > _LEAST_RATIO else (3 - 2 * ratio / _LEAST_RATIO) / _LEAST_RATIO**2


def with_zero_rows(features: Sparse, labels: Floats, share: float) -> tuple[Sparse, Floats]:
    """The labelled rows, and `share` as many again in which nothing is said and nothing is felt."""
    rows = np.flatnonzero(~np.isnan(labels))
    extra = round(share * len(rows))
    silence = sparse.csr_array((extra, features.shape[1]), dtype=np.float32)
    return sparse.vstack([features[rows], silence], format="csr"), np.pad(labels[rows], (0, extra))


class BagLearner(Learner):
    def __init__(
        self,
        training: tuple[Sparse, Floats],
        validation: tuple[Sparse, Judge],
        settings: BotwSettings,
        l2: float,
        seed: int,
        device: torch.device,
    ) -> None:
        self.settings, self.seed, self.device = settings, seed, device
        self.features, labels = with_zero_rows(*training, settings.zero_rows)
        self.validation, self.judge = validation
        # Only scaled, so that zero stays zero.
        self.scale = float(np.sqrt(np.mean(labels**2))) or 1.0
        self.wanted = torch.from_numpy(labels / self.scale).float().to(device)
        self.network = Network.initial(self.features.shape[1], settings.hidden, seed, device)
        self.optimiser = _optimiser(self.network, settings, l2)

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        order = torch.randperm(len(self.wanted), generator=generator(self.seed, epoch))
        # No last batch too small to covary.
        batches = order.tensor_split(math.ceil(len(order) / self.settings.batch))
        random, total = np.random.Generator(np.random.SFC64([self.seed, epoch])), 0.0
        noise = generator(self.seed, epoch, 1, device=self.device)
        for number, batch in enumerate(batches):
            tick(number / len(batches))
            warming_up = epoch == 1 and number < self.settings.warm_up_steps
            objective = torch.nn.functional.mse_loss if warming_up else paper_loss
            self.optimiser.zero_grad()
            loss = objective(
                self.noisy_outputs(self.features[batch.numpy()], noise, random), self.wanted[batch]
            )
            loss.backward()
            self.optimiser.step()
            total += loss.item()
        return [total / len(batches)]

    def noisy_outputs(
        self, rows: Sparse, noise: torch.Generator, random: np.random.Generator
    ) -> Tensor:
        """The network's outputs as training sees them, with input noise and dropout."""
        weights, biases = self.network.weights, self.network.biases
        normal = torch.randn(rows.shape[0], len(biases[0]), generator=noise, device=self.device)
        deviation = self.settings.noise_variance**0.5
        signal = noisy_product(weights[0], rows, deviation, normal).add_(biases[0])
        for layer in range(1, len(weights)):
            dropout = self.settings.first_dropout if layer == 1 else self.settings.dropout
            signal = (signal if layer == 1 else signal.relu()) * _dropout_mask(
                signal, dropout, random
            )
            signal = torch.addmm(biases[layer], signal, weights[layer], alpha=1 / (1 - dropout))
        return signal[:, 0]

    def validation_values(self, member: int, tick: Tick) -> Floats:
        return self.network.scaled(self.scale).outputs(self.validation)[None].cpu().double().numpy()

    def may_keep(self, values: Floats) -> bool:
        return self.judge.correlation(values) > 0

    def weights(self, member: int) -> Tensors:
        return {
            name: value.detach()
            for name, value in self.network.scaled(self.scale).tensors().items()
        }

    def state(self) -> Tensors:
        state = prefixed("weights", self.network.tensors())
        for name, parameter in self.network.tensors().items():
            state |= prefixed(name, self.optimiser.state[parameter])
        return state


def _dropout_mask(like: Tensor, dropout: float, random: np.random.Generator) -> Tensor:
    """Raw random bits cost a fraction of what `torch.dropout` spends on its mask."""
    draws = random.bit_generator.random_raw(like.numel() // 4 + 1).view(np.uint16)[: like.numel()]
    kept = (draws >= round(dropout * 2**16)).astype(np.float32)
    return torch.from_numpy(kept).view_as(like).to(like.device)


def _optimiser(network: Network, settings: BotwSettings, l2: float) -> torch.optim.Optimizer:
    groups = [
        {"params": network.weights, "weight_decay": l2},
        {"params": network.biases},
    ]
    for parameter in network.tensors().values():
        parameter.requires_grad_().grad = torch.zeros_like(parameter)
    optimiser = OPTIMISERS[settings.optimiser](groups, lr=0.0)
    # A step of size zero makes the optimiser's tensors, which a checkpoint can then fill.
    optimiser.step()
    for state in optimiser.state.values():
        for value in state.values():
            value.zero_()
    for group in optimiser.param_groups:
        group["lr"] = settings.rate
    return optimiser
