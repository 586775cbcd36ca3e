"""What a head learns from, beside its features."""

from dataclasses import dataclass

import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Mask

from ..task import Judge, Task
from .objectives import Objective


@dataclass(frozen=True)
class Examples:
    """The rows and labels to train on, and the rows to be judged on."""

    rows: Tensor  # the places among all rows of those to train on
    wanted: Tensor  # their labels, as the objective encodes them
    objective: Objective
    validation: Tensor  # the places of the rows that the judge scores
    judge: Judge

    @classmethod
    def of(cls, task: Task, objective: Objective, usable: Mask | None = None) -> "Examples":
        """The labelled training rows that are not held out. `usable` is for all rows."""
        rows = task.learning if usable is None else task.learning[usable[task.learning]]
        wanted = objective.encode(task.labels[:, rows])
        held_out = torch.from_numpy(task.held_out)
        return cls(torch.from_numpy(rows), wanted, objective, held_out, task.judge)
