"""From ridge's estimates to shares or probabilities.

A straight line cannot pile its estimates up at the ends of a scale, nor let them exclude one
another, and it seldom picks a class that lies between two others. A small logistic model on top of
it does all three.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .ridge import apply_ridge

_PENALTY = 30  # on standardised estimates, against the loss summed over clips of equal weight
_NEVER = -1e4


class Link(NamedTuple):
    """A curve, such as a sigmoid, and the loss that goes with it."""

    curve: Callable[[Tensor], Tensor]
    # By row and output; without them nothing is mixed.
    losses: Callable[[Tensor, Tensor], Tensor] | None = None


def _sigmoid_losses(outputs: Tensor, wanted: Tensor) -> Tensor:
    labels = wanted.nan_to_num()
    losses = functional.binary_cross_entropy_with_logits(outputs, labels, reduction="none")
    return losses.masked_fill(wanted.isnan(), 0)


def _softmax_losses(outputs: Tensor, wanted: Tensor) -> Tensor:
    return -outputs.masked_fill(wanted.isnan(), _NEVER).log_softmax(1) * wanted.nan_to_num()


LINKS = {
    "linear": Link(lambda outputs: outputs),
    "sigmoid": Link(torch.sigmoid, _sigmoid_losses),
    "softmax": Link(lambda outputs: outputs.softmax(1), _softmax_losses),
}


def refitted(
    solution: Tensor, link: Link, left_out: Tensor, wanted: Tensor, importance: Tensor
) -> Tensor:
    """The ridge solution with its outputs mixed to suit the link.

    `left_out` is what it estimates for unseen rows.
    """
    if (losses := link.losses) is None:
        return solution
    centre, scale = left_out.mean(0), 1 / left_out.std(0).clamp(min=1e-6)
    given, share = (left_out - centre) * scale, importance / importance.sum()
    mixing = torch.zeros(len(centre) + 1, len(centre), requires_grad=True)
    optimiser = torch.optim.LBFGS([mixing], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = share @ losses(apply_ridge(mixing, given), wanted).sum(1)
        total = total + _PENALTY / 2 * (share @ share) * mixing[:-1].square().sum()
        total.backward()
        return total.detach()

    optimiser.step(loss)
    slopes = solution[:-1] * scale @ mixing[:-1]
    return torch.cat([slopes, apply_ridge(mixing, (solution[-1:] - centre) * scale)]).detach()
