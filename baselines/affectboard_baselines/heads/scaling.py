"""Standardise features by their training rows."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..model import Tensors

ROWS_AT_ONCE = 1024
_LARGEST_DEVIATIONS = 1e3


def scaler_of(features: Tensor, rows: Tensor) -> Tensors:
    """The mean and scale of these rows. What is not finite counts as missing."""

    def summed(term: Callable[[Tensor], Tensor]) -> Tensor:
        parts = (
            features[part].double().nan_to_num_(torch.nan, torch.nan, torch.nan)
            for part in rows.split(ROWS_AT_ONCE)
        )
        return torch.stack([term(part).nansum(0) for part in parts]).sum(0)

    known = summed(lambda part: ~part.isnan())
    mean = summed(lambda part: part) / known
    variance = summed(lambda part: part.sub_(mean).square_()) / known
    return {
        "mean": mean.float().nan_to_num(),
        "scale": torch.where(variance > 0, variance.rsqrt(), 0).float(),
    }


def standardise(features: Tensor, scaler: Tensors) -> Tensor:
    """Standardise in place.

    A missing value becomes the mean, and no feature that barely varied in training may explode.
    """
    features.sub_(scaler["mean"]).mul_(scaler["scale"]).nan_to_num_(0, 0, 0)
    return features.clamp_(-_LARGEST_DEVIATIONS, _LARGEST_DEVIATIONS)
