"""A weighted mean of several models' soft scores, with weights that a few rows cannot sway."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from affectboard_scoring.contract.arrays import Floats, Ints

from ..outputs import Outputs, Soft
from ..task import Task

_RESAMPLES = 100
_MOST_ROWS = 50_000
_RIDGE = 0.01  # of a model's own variance; models that are much alike then share their weight


def weights_for(members: Sequence[Soft], task: Task) -> Floats:
    """Members by blocks of outputs. Each block's weights add up to 1.

    The members that have out-of-fold scores are weighed against one another on those many rows.
    Only then do the others join them, by the held-out rows.
    """
    wide = [place for place, soft in enumerate(members) if covers_training(soft, task)]
    rest = [place for place in range(len(members)) if place not in wide]
    if not wide:
        return _stacked(members, task.held_out, task)
    weights = np.zeros((len(members), len(task.outputs.blocks)))
    first = [members[place] for place in wide]
    weights[wide] = _stacked(first, np.arange(task.row_count), task)
    if rest:
        second = [mixed(first, weights[wide], task.outputs), *(members[place] for place in rest)]
        shares = _stacked(second, task.held_out, task)
        weights[wide] *= shares[0]
        weights[rest] = shares[1:]
    return weights


def covers_training(soft: Soft, task: Task) -> bool:
    """Whether it has out-of-fold scores."""
    return bool(np.isfinite(soft[task.learning, 0]).mean() > 0.5)


def mixed(members: Sequence[Soft], weights: Floats, outputs: Outputs) -> Soft:
    """Where a member has no score, the others share its weight. NaN where none has one."""
    widths = [len(block.names) for block in outputs.blocks]
    by_output = np.repeat(weights + 1e-9, widths, axis=1).astype(np.float32)
    total, counted = np.zeros_like(members[0]), np.zeros_like(members[0])
    for soft, weight in zip(members, by_output, strict=True):
        total += np.nan_to_num(soft) * weight
        counted += np.isfinite(soft) * weight
    return np.divide(total, counted, out=np.full_like(total, np.nan), where=counted > 0)


def _stacked(members: Sequence[Soft], rows: Ints, task: Task) -> Floats:
    """Least squares without negative weights, averaged over resamples of the items."""
    rows = rows[task.labelled[rows]]
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    wanted, prior = task.outputs.encode(task.labels[:, rows]), np.array(task.outputs.prior)
    layers = np.stack([*(soft[rows] for soft in members), wanted], axis=2) - prior[:, None]
    layers = np.nan_to_num(layers) * np.isfinite(wanted)[:, :, None]
    # A rare label counts as much as a common one, as in a mean over targets.
    layers /= np.sqrt(np.square(layers[:, :, -1:]).mean(0)).clip(0.05)
    items = np.unique(task.item_of_row[rows], return_inverse=True)[1]
    draws = np.random.RandomState(0).exponential(size=(_RESAMPLES, items.max() + 1))
    weights = []
    for block in task.outputs.blocks:
        own = layers[:, block.columns]
        products = (own.transpose(0, 2, 1) @ own).reshape(len(rows), -1)
        sums = ((draw[items] @ products).reshape(len(members) + 1, -1) for draw in draws)
        weights.append(np.mean([_shares(one) for one in sums], axis=0))
    return np.transpose(weights)


def _shares(products: Floats) -> Floats:
    """From the summed products of each pair among the members and, last, the labels."""
    among = products[:-1, :-1]
    root = np.linalg.cholesky(among + np.diag(_RIDGE * among.diagonal() + 1e-9))
    found = nnls(root.T, np.linalg.solve(root, products[:-1, -1]))[0] + 1e-12
    return np.asarray(found / found.sum())
