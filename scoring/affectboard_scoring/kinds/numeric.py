"""What the kinds that predict numbers share."""

from collections.abc import Sequence
from typing import TypeVar

from ..contract.arrays import Floats
from ..contract.problems import EXAMPLES, Problem, counted, listed
from ..contract.sections import Section
from ..contract.values import Range
from ..data.manifest import Manifest
from ..metrics import NUMBERS
from .kind import Kind


class NumericOptions(Section, kw_only=True):
    range: Range | None = None


WithRange = TypeVar("WithRange", bound=NumericOptions)


class NumericKind(Kind[WithRange]):
    """It fuses by the mean, and warns of constants and of values on another scale."""

    offers = (NUMBERS,)
    default_metric = "ccc"
    fusion = "the unweighted mean of the predictions"

    @property
    def label_range(self) -> tuple[float, float] | None:
        return self.options.range

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        return sum(entries[1:], entries[0]) / len(entries)

    def warnings(self, values: Floats, manifest: Manifest) -> list[Problem]:
        warnings = []
        lows, highs, means = values.min(axis=1), values.max(axis=1), values.mean(axis=1)
        constant = [
            target
            for target, low, high in zip(manifest.targets, lows, highs, strict=True)
            if low == high
        ]
        if constant:
            cause = f"{counted(len(constant), 'column holds', 'columns hold')} one constant value: {listed(constant)}"
            mend = "A constant scores a CCC of 0. Check that these are your model's outputs."
            warnings.append(Problem("constant_column", cause, mend, count=len(constant)))
        off_scale = [
            f"{target} runs from {low:.4g} to {high:.4g}, its labels from {ends[0]:.4g} to {ends[1]:.4g}"
            for target, low, high, mean, ends in zip(
                manifest.targets, lows, highs, means, manifest.ranges, strict=False
            )
            if _looks_off_scale(low, high, mean, *ends)
        ]
        if off_scale:
            cause = f"{counted(len(off_scale), 'column seems', 'columns seem')} to be on another scale than the labels"
            mend = "Scale and offset change the score: map the values to the labels' range."
            warnings.append(
                Problem("other_scale", cause, mend, off_scale[:EXAMPLES], len(off_scale))
            )
        return warnings


def _looks_off_scale(
    low: float, high: float, mean: float, label_low: float, label_high: float
) -> bool:
    width = label_high - label_low
    far_outside = low < label_low - width or high > label_high + width
    return width > 0 and (
        far_outside or not label_low <= mean <= label_high or 0 < high - low <= width / 50
    )
