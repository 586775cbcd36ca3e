"""A linear head for dense or sparse features and any kind of track. It needs no torch.

Cross-validation chooses its strength, and gives each training row a score by a model that has not
seen it. So thresholds and fusion can be tuned on far more rows than a validation split has.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Mask
from affectboard_scoring.contract.splits import TRAIN

from ..outputs import Outputs, Soft
from ..task import Task
from ..workspace import Workspace
from .calibration import Calibration, calibration_of
from .ridge_paths import STRENGTHS, Matrix, Solution, ridge_path

Arrays = dict[str, NDArray[Any]]
_ROWS_AT_ONCE = 4_096
_MOST_CALIBRATION_ROWS = 20_000
_LARGEST_DEVIATIONS = 1e3


@dataclass
class LinearHead:
    """A fitted one, which turns features into soft scores."""

    arrays: Arrays  # others may stand beside its own
    outputs: Outputs

    @property
    def parameters(self) -> int:
        """How many it has learned."""
        return self.arrays["slopes"].size + self.arrays["intercept"].size

    def soft(self, features: Matrix) -> Soft:
        """Rows by outputs."""
        arrays = self.arrays
        calibrated = Calibration(self.outputs, arrays["mixing"], arrays["curved"])
        soft = np.empty((features.shape[0], self.outputs.count), np.float32)
        for first in range(0, len(soft), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            given = _standardised(features[rows].astype(np.float32), arrays)
            soft[rows] = calibrated(given @ arrays["slopes"] + arrays["intercept"])
        return soft


class Fitted(NamedTuple):
    """What `fit_linear` gives."""

    head: LinearHead
    soft: Soft  # for all rows: out of fold in training, and NaN where such a row was not used
    chosen: dict[str, Any]


def fit_linear(
    features: Matrix,
    task: Task,
    workspace: Workspace,
    usable: Mask | None = None,
    standardise: bool | None = None,
) -> Fitted:
    """`features` and `usable` are for all rows. By default, dense features are standardised."""
    taken = task.labelled if usable is None else task.labelled & usable
    rows = np.flatnonzero(taken[task.rows(TRAIN)])
    head, out_of_fold, chosen = fit_rows(features[rows], rows, task, workspace, standardise)
    soft = head.soft(features)
    soft[task.rows(TRAIN)] = np.nan
    soft[rows] = out_of_fold
    return Fitted(head, soft, chosen)


def fit_rows(
    features: Matrix,
    rows: NDArray[Any],
    task: Task,
    workspace: Workspace,
    standardise: bool | None = None,
) -> Fitted:
    """The same, where `features` and the scores are those of some training `rows` alone.

    To spare memory, `features` may be overwritten.
    """
    outputs, folds = task.outputs, task.folds[rows]
    if len(np.unique(folds)) < 2:
        cause = "Too few training items have both a label and something to learn it from"
        raise Refusal(Problem("no_labels", cause, "Add more."))
    features, arrays = features.astype(np.float32, copy=False), Arrays()
    if not sparse.issparse(features) and standardise is not False:
        arrays = _scaler_of(features)
    wanted = outputs.encode(task.labels[:, rows])
    best = _best_by_block(_standardised(features, arrays), wanted, folds, outputs, workspace)

    def joined(field: str) -> Soft:
        pairs = zip(best, outputs.blocks, strict=True)
        return np.concatenate([getattr(one, field)[..., own.columns] for one, own in pairs], -1)

    estimates, sample = joined("out_of_fold"), len(rows) // _MOST_CALIBRATION_ROWS + 1
    calibrated = calibration_of(estimates[::sample], wanted[::sample], outputs)
    arrays |= {"slopes": joined("slopes"), "intercept": joined("intercept")}
    arrays |= {"mixing": calibrated.mixing, "curved": calibrated.curved}
    strengths = [one.strength for one in best]
    chosen = {"strength": strengths if len(strengths) > 1 else strengths[0]}
    return Fitted(LinearHead(arrays, outputs), calibrated(estimates), chosen)


def _best_by_block(
    features: Matrix, wanted: Soft, folds: NDArray[Any], outputs: Outputs, workspace: Workspace
) -> list[Solution]:
    """By squared error: a count of hits is too rough to tell neighbouring strengths apart."""
    best: dict[int, Solution] = {}
    least = np.full(len(outputs.blocks), np.inf)
    workspace.report("Training", 0, len(STRENGTHS))
    for done, solution in enumerate(ridge_path(features, wanted, folds), 1):
        workspace.report("Training", done, len(STRENGTHS))
        squares: Any = np.nansum((solution.out_of_fold - wanted) ** 2, axis=0, dtype=np.float64)
        errors = np.array([squares[block.columns].sum() for block in outputs.blocks])
        best |= dict.fromkeys(np.flatnonzero(errors <= least).tolist(), solution)
        if (errors > least * 1.001).all():
            break  # weaker ones take longest to solve, and would only be worse
        least = np.minimum(least, errors)
    return [best[place] for place in range(len(least))]


def _scaler_of(features: Matrix) -> Arrays:
    """What is not finite counts as missing."""
    parts = np.array_split(features, len(features) // _ROWS_AT_ONCE + 1)

    def summed(centre: Any, power: int) -> Any:
        centred = (np.where(np.isfinite(one), one.astype(np.float64) - centre, 0) for one in parts)
        return sum((one**power).sum(0) for one in centred)

    known = np.maximum(sum(np.isfinite(part).sum(0) for part in parts), 1)
    mean = summed(0, 1) / known
    spread = np.sqrt(summed(mean, 2) / known)
    varies = spread > np.maximum(1e-6 * np.abs(mean), 1e-30)  # less than that is rounding
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    return {"mean": mean.astype(np.float32), "scale": scale.astype(np.float32)}


def _standardised(features: Matrix, arrays: Arrays) -> Matrix:
    """In place. A missing value becomes the mean, and no feature may explode."""
    if sparse.issparse(features):
        return features
    if "mean" not in arrays:
        return np.nan_to_num(features, copy=False, posinf=0, neginf=0)
    with np.errstate(all="ignore"):
        features -= arrays["mean"]
        features *= arrays["scale"]
    np.nan_to_num(features, copy=False, posinf=0, neginf=0)
    return features.clip(-_LARGEST_DEVIATIONS, _LARGEST_DEVIATIONS, out=features)
