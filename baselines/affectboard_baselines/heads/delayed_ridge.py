"""Ridge regression from points in time to the ratings that follow them, for many delays at once.

It keeps only sums, so it never holds more than one piece of a recording. As in `layer_ridge`, each
layer of the features has its own regression, and their estimates are added up.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

from ..model import Tensors
from .scaling import standardise

# It gives features, as points by layers by units, and labels, as points by delays by outputs.
Pieces: TypeAlias = Callable[[], Iterator[tuple[Tensor, Tensor]]]

# Relative to the features' summed variance. Neighbouring points repeat one another, so they may
# need strong ones.
_STRENGTHS = [4.0**power for power in range(6, -3, -1)]
_STANDARD_ERRORS = 3
_LARGEST_DEVIATIONS = 10  # or one odd window would rule the seconds around it


class DelayedRidge(NamedTuple):
    """A solution, with the delay and the strength that it has."""

    tensors: Tensors  # the scaler and the "slopes"
    delay: int  # its place among those that were tried
    strength: float


def fit_delayed_ridge(learning: Pieces, held_out: Pieces) -> DelayedRidge:
    """The delay and strength whose estimates correlate best with the held-out labels."""
    features, labels = Moments(), Moments()
    for given, wanted in learning():
        features.add(given)
        labels.add(wanted)
    scale = torch.where(features.varies, features.variance.rsqrt(), 0)
    scaler = {"mean": features.mean.float(), "scale": scale.float()}
    slopes = _slopes(learning, scaler, labels.mean.float())
    agreement = Correlation()
    for given, wanted in held_out():
        estimates = torch.einsum("plu,lusdo->psdo", _standardised(given, scaler), slopes)
        agreement.add(estimates, wanted[:, None])
    # In short recordings a long delay leaves few points, which may agree by luck.
    doubt = _STANDARD_ERRORS * agreement.labels.count.clamp(min=1).rsqrt()
    strength, delay = divmod(int((agreement.value - doubt).mean(-1).argmax()), slopes.shape[3])
    chosen = slopes[:, :, strength, delay].clone()
    return DelayedRidge(scaler | {"slopes": chosen}, delay, _STRENGTHS[strength])


def ridge_estimates(features: Tensor, tensors: Tensors) -> Tensor:
    """Points by outputs. They have neither the labels' level nor their spread."""
    return _standardised(features, tensors).flatten(1) @ tensors["slopes"].flatten(0, 1)


def _slopes(learning: Pieces, scaler: Tensors, level: Tensor) -> Tensor:
    """Layers by units by strengths by delays by outputs.

    A missing label counts as the mean, which only shrinks the slopes. So all delays and outputs
    share one matrix of the features' products.
    """
    layers, units = scaler["mean"].shape
    products, cross = torch.zeros(layers, units, units), torch.zeros(layers, units, level.numel())
    for given, wanted in learning():
        by_layer = _standardised(given, scaler).transpose(0, 1)
        products.baddbmm_(by_layer.mT, by_layer)
        cross += by_layer.mT @ (wanted - level).nan_to_num_().flatten(1)
    slopes = torch.empty(layers, units, len(_STRENGTHS), level.numel())
    for layer in range(layers):
        variances, axes = torch.linalg.eigh(products[layer].double())
        shrinking = 1 / (variances.clamp(min=0)[:, None] + torch.tensor(_STRENGTHS) * units)
        turned = axes.T @ cross[layer].double()
        slopes[layer] = torch.einsum("ua,aso->uso", axes, shrinking[:, :, None] * turned[:, None])
    return slopes.unflatten(3, level.shape)


def _standardised(features: Tensor, scaler: Tensors) -> Tensor:
    own = features.to(torch.float32, copy=True)
    return standardise(own, scaler).clamp_(-_LARGEST_DEVIATIONS, _LARGEST_DEVIATIONS)


class Moments:
    """The mean and variance along the first axis of all that is added, where it is finite."""

    def __init__(self) -> None:
        self.count = self.total = self.squares = torch.zeros((), dtype=torch.float64)

    def add(self, values: Tensor) -> None:
        """Take in more rows."""
        known = values.double().nan_to_num(0, 0, 0)
        self.count = self.count + values.isfinite().sum(0)
        self.total = self.total + known.sum(0)
        self.squares = self.squares + known.square().sum(0)

    @property
    def mean(self) -> Tensor:
        """0 where nothing is known."""
        return self.total / self.count.clamp(min=1)

    @property
    def variance(self) -> Tensor:
        """0 where nothing is known."""
        return self.squares / self.count.clamp(min=1) - self.mean.square()

    @property
    def varies(self) -> Tensor:
        """By more than rounding."""
        return self.variance > 1e-12 * self.mean.square()


class Correlation:
    """Pearson's along the first axis, over the rows that have a label."""

    def __init__(self) -> None:
        self.estimates, self.labels, self.products = Moments(), Moments(), Moments()

    def add(self, estimates: Tensor, labels: Tensor) -> None:
        """Take in more rows."""
        self.estimates.add(torch.where(labels.isnan(), torch.nan, estimates))
        self.labels.add(labels)
        self.products.add(estimates.double() * labels)

    @property
    def value(self) -> Tensor:
        """0 where it is undefined."""
        first, second = self.estimates, self.labels
        covariance = self.products.mean - first.mean * second.mean
        spread = (first.variance * second.variance).sqrt()
        return torch.where(first.varies & second.varies, covariance / spread, 0)
