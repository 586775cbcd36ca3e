"""Each run keeps its soft scores, so that fusion need not run any model again."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from affectboard_scoring.contract.arrays import Floats

from . import SCORES_FILE
from .outputs import Soft
from .task import HELD_OUT, Task


def write_scores(
    task: Task, soft: Soft | None, predictions: Mapping[str, Floats], folder: Path
) -> None:
    """For a system that gives no soft scores, its predictions stand in."""
    if task.has_outputs:
        soft = as_scores(task, predictions) if soft is None else soft
        np.savez_compressed(folder / SCORES_FILE, soft=soft, task=task.digest())


def read_scores(task: Task, folder: Path) -> Soft | None:
    """None if they were made for other items or labels."""
    with np.load(folder / SCORES_FILE) as stored:
        return np.asarray(stored["soft"]) if stored["task"] == task.digest() else None


def as_scores(task: Task, predictions: Mapping[str, Floats]) -> Soft:
    """For all rows; NaN where there is no prediction."""
    soft = np.full((task.row_count, task.outputs.count), np.nan, np.float32)
    for name, values in predictions.items():
        soft[task.held_out if name == HELD_OUT else task.rows(name)] = task.outputs.encode(values)
    return soft
