"""What a head learns from, beside its features."""

from dataclasses import dataclass

from torch import Tensor

from ..task import Judge
from .objectives import Objective


@dataclass(frozen=True)
class Examples:
    rows: Tensor  # the places among all items of those to train on
    wanted: Tensor  # their labels, as the objective encodes them
    objective: Objective
    validation: slice  # the places of the items that the judge scores
    judge: Judge
