"""Ridge regression for many strengths at the cost of one."""

from collections.abc import Sequence

import torch
from torch import Tensor

_ROWS_AT_ONCE = 2_048


def ridge(features: Tensor, wanted: Tensor, strengths: Sequence[float], importance: Tensor | None = None) -> Tensor:
    """Strengths by (features + 1) by outputs, the last row being the intercept.

    `wanted` may hold NaN, and `importance` weighs the rows. A strength is relative to the features' summed
    variance, so that one range suits any encoder.
    """
    importance = torch.ones(len(features)) if importance is None else importance
    solutions = torch.empty(len(strengths), features.shape[1] + 1, wanted.shape[1])
    patterns, pattern_of = (~wanted.isnan()).T.unique(dim=0, return_inverse=True)
    for place, labelled in enumerate(patterns):
        outputs = pattern_of == place
        solutions[:, :, outputs] = _solve(features, wanted[:, outputs].nan_to_num(), strengths, importance * labelled)
    return solutions


def apply_ridge(solution: Tensor, features: Tensor) -> Tensor:
    return torch.addmm(solution[-1], features, solution[:-1])


def _solve(features: Tensor, wanted: Tensor, strengths: Sequence[float], importance: Tensor) -> Tensor:
    share = importance / importance.sum()
    centre, level = share @ features, share @ wanted
    root = share.sqrt()[:, None]
    wanted, penalties = (wanted - level) * root, torch.tensor(strengths) / importance.count_nonzero()
    if len(features) < len(centre):  # the same answer from the smaller of the two Gram matrices
        centred = (features - centre) * root
        slopes = centred.T @ _penalised_solve(centred @ centred.T, wanted, penalties)
    else:
        covariance, cross = torch.zeros(len(centre), len(centre)), torch.zeros(len(centre), len(level))
        for rows in torch.arange(len(features)).split(_ROWS_AT_ONCE):
            centred = (features[rows] - centre) * root[rows]
            covariance.addmm_(centred.T, centred)
            cross.addmm_(centred.T, wanted[rows])
        slopes = _penalised_solve(covariance, cross, penalties)
    return torch.cat([slopes, (level - centre @ slopes)[:, None]], 1)


def _penalised_solve(gram: Tensor, right: Tensor, penalties: Tensor) -> Tensor:
    variances, axes = torch.linalg.eigh(gram)
    damped = variances.clamp(min=0) + penalties[:, None] * gram.trace().clamp(min=1e-12)
    return axes @ (axes.T @ right / damped[:, :, None])


def rescaling(estimates: Tensor, wanted: Tensor, fully: bool) -> Tensor:
    """A gain and an offset for each output.

    Least squares shrinks its estimates, which CCC punishes: `fully` gives them the labels' spread, and
    otherwise they get the gain with the least squared error.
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
