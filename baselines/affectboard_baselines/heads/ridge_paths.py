"""Ridge regression from strong to weak, for all rows and without each fold, in NumPy."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from affectboard_scoring.contract.arrays import Floats, Ints

from ..outputs import Soft

Matrix: TypeAlias = Any  # rows by features: an array, or a sparse matrix of rows

# Relative to the features' summed variance, so that one range suits any features. Frames repeat
# one another, and may need the strongest.
STRENGTHS = [2.0**power for power in (*range(14, 4, -2), *range(4, -5, -1), -6, -8, -10)]
_FEW_FEATURES = 1_024
_ROWS_AT_ONCE = 4_096
_TOLERANCE = 0.01
_MOST_STEPS = 100


class Solution(NamedTuple):
    """At one strength."""

    strength: float
    slopes: Soft  # features by outputs, from all rows
    intercept: Soft
    out_of_fold: Soft  # rows by outputs


def ridge_path(features: Matrix, wanted: Soft, folds: Ints) -> Iterator[Solution]:
    """One solution for each strength. `wanted` may hold NaN."""
    folds = np.unique(folds, return_inverse=True)[1]
    known = ~np.isnan(wanted)
    shares = (known / known.sum(0).clip(1)).astype(np.float32)
    level, centres = (shares * np.nan_to_num(wanted)).sum(0), features.T @ shares
    members: list[Ints] = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
    solve = _by_covariances if features.shape[1] <= _FEW_FEATURES else _by_conjugate_gradients
    penalties = np.array(STRENGTHS) * _summed_variance(features)
    for strength, slopes in zip(
        STRENGTHS, solve(features, wanted, members, penalties), strict=True
    ):
        # Each fold keeps the means of all rows. Its own would lean away from the rows left out.
        intercepts = level - np.einsum("fo,fso->so", centres, slopes)
        out_of_fold = np.empty(wanted.shape, np.float32)
        for fold, rows in enumerate(members):
            out_of_fold[rows] = features[rows] @ slopes[:, fold] + intercepts[fold]
        yield Solution(strength, slopes[:, -1], intercepts[-1], out_of_fold)


def _summed_variance(features: Matrix) -> float:
    values = (features.data if sparse.issparse(features) else features).ravel()
    squares = np.einsum("i,i->", values, values, dtype=np.float64) / features.shape[0]
    return max(float(squares - np.square(features.mean(0)).sum()), 1e-6)


def _by_covariances(
    features: Matrix, wanted: Soft, members: list[Ints], penalties: Floats
) -> Iterator[Soft]:
    """Slopes as features by (each fold left out, then none) by outputs."""
    count = features.shape[1]
    slopes = np.zeros((len(penalties), count, len(members) + 1, wanted.shape[1]), np.float32)
    alike: dict[bytes, list[int]] = {}  # outputs whose labels are missing in the same rows
    for output, missing in enumerate(np.isnan(wanted).T):
        alike.setdefault(missing.tobytes(), []).append(output)
    for outputs in alike.values():
        labels = wanted[:, outputs]
        sums = [_products(features, labels, rows[~np.isnan(labels[rows, 0])]) for rows in members]
        total = np.sum(sums, axis=0)
        for fold, products in enumerate([*(total - one for one in sums), total]):
            centred = products - np.outer(products[-1], products[-1]) / max(products[-1, -1], 1)
            variances, axes = np.linalg.eigh(centred[:count, :count])
            cross = axes.T @ centred[:count, count:-1]
            for place, penalty in enumerate(penalties):
                shrunk = cross / (variances.clip(0) + penalty)[:, None]
                slopes[place, :, fold][:, outputs] = axes @ shrunk
    return iter(slopes)


def _products(features: Matrix, wanted: Soft, rows: Ints) -> Floats:
    """Of each pair among the features, the labels and a one, summed over these rows."""
    size = features.shape[1] + wanted.shape[1] + 1
    products = np.zeros((size, size))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[first : first + _ROWS_AT_ONCE]
        block = features[some].toarray() if sparse.issparse(features) else features[some]
        joined = np.column_stack([block, wanted[some], np.ones(len(some))])
        products += joined.T @ joined
    return products


def _by_conjugate_gradients(
    features: Matrix, wanted: Soft, members: list[Ints], penalties: Floats
) -> Iterator[Soft]:
    """The same, solved for a weight on each row, so that no matrix of features by features is made.

    All folds and outputs take their steps together, and each strength starts from the one before.
    """
    counted = np.repeat(~np.isnan(wanted)[:, None], len(members) + 1, axis=1)
    for fold, rows in enumerate(members):
        counted[rows, fold] = False
    mask = counted.reshape(len(wanted), -1).astype(np.float32)
    shares = mask / mask.sum(0).clip(1)

    def centred(columns: Soft) -> Soft:
        return (columns - _dots(columns, shares)) * mask

    goal = centred(np.tile(np.nan_to_num(wanted), len(members) + 1))
    enough = _TOLERANCE**2 * _dots(goal, goal)
    weights, fitted = np.zeros_like(goal), np.zeros_like(goal)
    for penalty in penalties.tolist():
        # The best multiple of the last weights is a far better start than those weights.
        gain = _ratio(_dots(weights, goal), _dots(weights, fitted + penalty * weights))
        weights, fitted = weights * gain, fitted * gain
        residual = goal - fitted - penalty * weights
        direction, error = residual, _dots(residual, residual)
        for _ in range(_MOST_STEPS):
            change = centred(features @ (features.T @ direction))
            moved = change + penalty * direction
            step = _ratio(error, _dots(direction, moved))
            weights, fitted = weights + step * direction, fitted + step * change
            residual, before = residual - step * moved, error
            error = _dots(residual, residual)
            if (error <= enough).all():
                break
            direction = residual + _ratio(error, before) * direction
        yield (features.T @ weights).reshape(-1, *counted.shape[1:])


def _dots(first: Soft, second: Soft) -> Soft:
    return np.asarray(np.einsum("rc,rc->c", first, second))


def _ratio(above: Soft, below: Soft) -> Soft:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 1e-30)
