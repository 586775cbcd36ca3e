"""Ridge regression for many strengths at the cost of one."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

_ROWS_AT_ONCE = 2_048


class Ridges(NamedTuple):
    """A solution for each strength."""

    solutions: Tensor  # strengths by (features + 1) by outputs, the last row being the intercept
    # Strengths by rows by outputs: each row's estimate, had the slopes been fitted without it.
    left_out: Tensor


def ridge(
    features: Tensor, wanted: Tensor, strengths: Sequence[float], importance: Tensor | None = None
) -> Ridges:
    """`wanted` may hold NaN, and `importance` weighs the rows.

    A strength is relative to the features' summed variance, so that one range suits any encoder.
    """
    importance = torch.ones(len(features)) if importance is None else importance
    solutions = torch.empty(len(strengths), features.shape[1] + 1, wanted.shape[1])
    left_out = torch.empty(len(strengths), *wanted.shape)
    patterns, pattern_of = (~wanted.isnan()).T.unique(dim=0, return_inverse=True)
    for place, labelled in enumerate(patterns):
        outputs = pattern_of == place
        found = _solve(features, wanted[:, outputs].nan_to_num(), strengths, importance * labelled)
        solutions[:, :, outputs], left_out[:, :, outputs] = found
    return Ridges(solutions, left_out)


def apply_ridge(solutions: Tensor, features: Tensor) -> Tensor:
    """For one solution or a stack of them."""
    slopes, intercept = solutions[..., :-1, :], solutions[..., -1:, :]
    return torch.einsum("rf,...fo->...ro", features, slopes) + intercept


def _solve(
    features: Tensor, wanted: Tensor, strengths: Sequence[float], importance: Tensor
) -> Ridges:
    share = importance / importance.sum()
    centre, level = share @ features, share @ wanted
    parts = torch.arange(len(features)).split(_ROWS_AT_ONCE)
    covariance, cross = torch.zeros(len(centre), len(centre)), torch.zeros(len(centre), len(level))
    for rows in parts:
        centred = features[rows] - centre
        weighted = centred.T * share[rows]
        covariance.addmm_(weighted, centred)
        cross.addmm_(weighted, wanted[rows] - level)
    variances, axes = torch.linalg.eigh(covariance)
    summed_variance = covariance.trace().clamp(min=1e-12)
    penalties = torch.tensor(strengths) * summed_variance / importance.count_nonzero()
    shrinking = 1 / (variances.clamp(min=0) + penalties[:, None])
    slopes = axes @ (axes.T @ cross * shrinking[:, :, None])
    solutions = torch.cat([slopes, (level - centre @ slopes)[:, None]], 1)
    distances = torch.cat(
        [((features[rows] - centre) @ axes).square() @ shrinking.T for rows in parts]
    )
    # The means stay as they are. Without the row they would lean away from its label, most of all
    # in a rare class.
    leverage = (share * distances.T).clamp(max=1 - 1e-6)[:, :, None]
    return Ridges(solutions, wanted - (wanted - apply_ridge(solutions, features)) / (1 - leverage))


def rescaling(estimates: Tensor, wanted: Tensor, fully: bool) -> Tensor:
    """A gain and an offset for each output.

    Least squares shrinks its estimates, which CCC punishes: `fully` gives them the labels' spread,
    and otherwise they get the gain with the least squared error.
    """
    level = wanted.nanmean(0)
    centred = torch.where(wanted.isnan(), torch.nan, estimates)
    centre = centred.nanmean(0)
    centred, variance = centred - centre, (centred - centre).square().nanmean(0)
    if fully:
        gain = ((wanted - level).square().nanmean(0) / variance).sqrt()
    else:
        gain = (centred * (wanted - level)).nanmean(0) / variance
    gain = gain.nan_to_num(0, 0, 0)
    return torch.stack([gain, level - gain * centre])
