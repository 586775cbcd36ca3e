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
from ...recipes.output_groups import Group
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

_LEAST_BATCHES = 8  # in an epoch, or a few thousand texts would get two steps
_SMALLEST_BATCH = 64


def paper_loss(outputs: Tensor, wanted: Tensor) -> Tensor:
    """(MSE / covariance)². `wanted` is rows by outputs, and may hold NaN.

    That would drive a negative covariance further down, so below a floor it is its tangent.
    Several outputs add their logarithms, or the hardest would drown the others.
    """
    error = _errors(outputs, wanted).clamp(min=1e-12)
    covariance = _mean(outputs * (wanted - wanted.nanmean(0)).nan_to_num(), wanted)
    ratio = covariance / torch.where(covariance > 0, error, error.detach())
    tangent = (3 - 2 * ratio / _LEAST_RATIO) / _LEAST_RATIO**2
    losses = torch.where(ratio > _LEAST_RATIO, ratio.clamp(min=_LEAST_RATIO) ** -2, tangent)
    return losses[0] if len(losses) == 1 else losses.log().mean()


def _errors(outputs: Tensor, wanted: Tensor) -> Tensor:
    return _mean((outputs - wanted.nan_to_num()).square(), wanted)


def _mean(values: Tensor, wanted: Tensor) -> Tensor:
    """For each output, over the rows that have its label."""
    known = ~wanted.isnan()
    return (values * known).sum(0) / known.sum(0).clamp(min=1)


def with_zero_rows(features: Sparse, labels: Floats, share: float) -> tuple[Sparse, Floats]:
    """The labelled rows, and `share` as many again in which nothing is said and nothing is felt."""
    rows = np.flatnonzero(~np.isnan(labels).all(axis=1))
    extra = round(share * len(rows))
    silence = sparse.csr_array((extra, features.shape[1]), dtype=np.float32)
    padded = np.pad(labels[rows], ((0, extra), (0, 0)))
    return sparse.vstack([features[rows], silence], format="csr"), padded


class BagLearner(Learner):
    def __init__(
        self,
        training: tuple[Sparse, Floats],
        validation: tuple[Sparse, Group],
        settings: BotwSettings,
        l2: float,
        seed: int,
        device: torch.device,
    ) -> None:
        self.settings, self.seed, self.device = settings, seed, device
        self.features, labels = with_zero_rows(*training, settings.zero_rows)
        self.validation, self.group = validation
        # Only scaled, so that zero stays zero.
        unscaled = torch.from_numpy(labels).float().to(device)
        sizes = unscaled.square().nanmean(0).sqrt()
        self.scale = torch.where(sizes > 0, sizes, 1)
        self.wanted = unscaled / self.scale
        widths = (self.features.shape[1], settings.hidden, labels.shape[1])
        self.network = Network.initial(*widths, seed, device)
        self.optimiser = _optimiser(self.network, settings, l2)

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        order = torch.randperm(len(self.wanted), generator=generator(self.seed, epoch))
        least = min(_LEAST_BATCHES, len(order) // _SMALLEST_BATCH)
        # No last batch too small to covary.
        batches = order.tensor_split(max(least, math.ceil(len(order) / self.settings.batch)))
        random, total = np.random.Generator(np.random.SFC64([self.seed, epoch])), 0.0
        noise = generator(self.seed, epoch, 1, device=self.device)
        for number, batch in enumerate(batches):
            tick(number / len(batches))
            warming_up = epoch == 1 and number < self.settings.warm_up_steps
            objective = _errors if warming_up else paper_loss
            self.optimiser.zero_grad()
            loss = objective(
                self.noisy_outputs(self.features[batch.numpy()], noise, random), self.wanted[batch]
            ).mean()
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
        return signal

    def validation_values(self, member: int, tick: Tick) -> Floats:
        outputs = self.network.scaled(self.scale).outputs(self.validation)
        self._estimates = outputs.cpu().double().numpy()
        return self.group.values(self._estimates)

    def may_keep(self, values: Floats) -> bool:
        return self.group.correlation(self._estimates) > 0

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
