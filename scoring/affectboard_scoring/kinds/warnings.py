"""What looks mistaken in a valid file of numbers."""

from collections.abc import Sequence

import numpy as np

from ..contract.arrays import Floats
from ..contract.problems import EXAMPLES, Problem, counted, listed


def constant_columns(values: Floats, targets: Sequence[str], consequence: str) -> list[Problem]:
    """Targets that have one value in every row."""
    same = values.min(axis=1) == values.max(axis=1)
    constant = [target for target, is_constant in zip(targets, same, strict=True) if is_constant]
    if not constant:
        return []
    cause = f"{counted(len(constant), 'column holds', 'columns hold')} one constant value"
    fix = f"{consequence} Check that these are your model's outputs."
    return [Problem("constant_column", f"{cause}: {listed(constant)}", fix, count=len(constant))]


def other_scales(
    values: Floats, targets: Sequence[str], ranges: Sequence[tuple[float, float]]
) -> list[Problem]:
    """Targets whose values lie far from the range of their labels."""
    off_scale = [
        f"{target} runs from {column.min():.4g} to {column.max():.4g}, "
        f"its labels from {low:.4g} to {high:.4g}"
        for target, column, (low, high) in zip(targets, values, ranges, strict=False)
        if _looks_off_scale(column, low, high)
    ]
    if not off_scale:
        return []
    cause = f"{counted(len(off_scale), 'column seems', 'columns seem')} to be on another scale"
    fix = "Scale and offset change the score: map the values to the labels' range."
    examples = off_scale[:EXAMPLES]
    return [Problem("other_scale", f"{cause} than the labels", fix, examples, len(off_scale))]


def _looks_off_scale(column: Floats, label_low: float, label_high: float) -> bool:
    low, high, width = column.min(), column.max(), label_high - label_low
    far_outside = low < label_low - width or high > label_high + width
    off_centre = not label_low <= column.mean() <= label_high
    return bool(width > 0 and (far_outside or off_centre or 0 < high - low <= width / 50))


COPIED_LABELS = Problem(
    "copied_labels",
    "Every value equals its label",
    "If the file has a copy of the labels, remove it, and give your predictions their names.",
)


def copies_labels(predictions: Floats, labels: Floats) -> bool:
    """Only for someone who has the labels, since the answer would tell of them."""
    first = slice(0, 100)  # nearly every file differs at once
    return all(
        ((predictions[:, rows] == labels[:, rows]) | np.isnan(labels[:, rows])).all()
        for rows in (first, slice(None))
    )
