"""From any estimates to shares or probabilities, by a small model for each block of outputs."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax

from affectboard_scoring.contract.arrays import Floats, Mask

from ..outputs import NUMBERS, Block, Outputs, Soft

# On standardised estimates, against the summed loss. An output leans on the others only if many
# rows speak for that.
_OWN_PENALTY, _OTHERS_PENALTY, _LEVEL_PENALTY = 0.1, 30, 1e-3


@dataclass
class Calibration:
    """A fitted one. Call it on estimates, as rows by outputs."""

    outputs: Outputs
    mixing: Floats  # (outputs + 1) by outputs, the last row being the level
    curved: Mask  # by block: whether a sigmoid or softmax follows

    def __call__(self, estimates: Soft) -> Soft:
        mixed = estimates @ self.mixing[:-1] + self.mixing[-1]
        for block, curved in zip(self.outputs.blocks, self.curved, strict=True):
            mixed[:, block.columns] = _linked(mixed[:, block.columns], block, curved)
        return mixed.astype(np.float32)


def calibration_of(
    estimates: Soft, wanted: Soft, outputs: Outputs, apart: bool = False
) -> Calibration:
    """From the estimates for rows that a model has not learned from. `wanted` may hold NaN.

    With `apart`, no output leans on another, which leaves less to be fitted to a few rows.
    """
    mixing, curves = np.zeros((outputs.count + 1, outputs.count)), []
    for block in outputs.blocks:
        own = block.columns
        given, labels = estimates[:, own].astype(np.float64), wanted[:, own].astype(np.float64)
        # A curve piles numbers up at the ends of their scale, which suits only some labels.
        tried = (False, True) if block.form == NUMBERS else (True,)
        fits = {curved: _fitted(given, labels, block, curved, apart) for curved in tried}
        errors = {
            curved: np.nansum((_linked(given @ one[:-1] + one[-1], block, curved) - labels) ** 2)
            for curved, one in fits.items()
        }
        curves.append(min(errors, key=errors.__getitem__))
        mixing[own, own], mixing[-1, own] = fits[curves[-1]][:-1], fits[curves[-1]][-1]
    return Calibration(outputs, mixing, np.array(curves))


def _linked(mixed: Floats, block: Block, curved: bool) -> Floats:
    if not curved:
        return mixed
    return np.asarray(softmax(mixed, axis=1) if block.exclusive else expit(mixed))


def _fitted(estimates: Floats, wanted: Floats, block: Block, curved: bool, apart: bool) -> Floats:
    centre, spread = estimates.mean(0), estimates.std(0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-7)
    given = np.column_stack([(estimates - centre) * scale, np.ones(len(estimates))])
    known, labels, count = ~np.isnan(wanted), np.nan_to_num(wanted), len(centre)
    penalties = np.where(np.eye(count + 1, count), _OWN_PENALTY, _OTHERS_PENALTY)
    penalties[-1] = _LEVEL_PENALTY
    free = penalties < _OTHERS_PENALTY if apart else True

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        mixing = flat.reshape(penalties.shape)
        mixed = given @ mixing
        if not curved:
            losses = (mixed - labels) ** 2 / 2
        elif block.exclusive:
            losses = -labels * log_softmax(mixed, axis=1)
        else:
            losses = (1 - labels) * mixed - log_expit(mixed)
        slopes = (_linked(mixed, block, curved) - labels) * known
        loss = (losses * known).sum() + (penalties * mixing**2).sum() / 2
        return loss / len(given), (given.T @ slopes * free + penalties * mixing).ravel() / len(
            given
        )

    start = np.zeros(penalties.size)
    found = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}
    )
    mixing = found.x.reshape(penalties.shape)
    slopes = mixing[:-1] * scale[:, None]
    return np.vstack([slopes, mixing[-1] - centre @ slopes])
