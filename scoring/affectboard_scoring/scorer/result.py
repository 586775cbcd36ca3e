"""What scoring returns. A value is None where its metric is undefined."""

import math
from dataclasses import dataclass, field
from typing import Any

from ..contract.arrays import Floats
from ..contract.problems import Problem


def defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


@dataclass
class Result:
    track: str
    split: str
    metric: str  # the one that ranks the track
    score: float | None
    interval: tuple[float, float] | None
    targets: dict[str, float | None]  # `metric`, by target
    metrics: dict[str, float | None]
    per_target: dict[str, dict[str, float | None]]  # by metric, then by target
    items: int  # those with a label
    groups: int  # likewise
    resampled: str  # what the interval resamples: the group column's name, "items" or "recordings"
    resamples: Floats = field(repr=False, compare=False)
    recall: dict[str, float | None] | None = None
    confusion: dict[str, dict[str, int]] | None = None  # by label, then by prediction
    breakdown: dict[str, "Result"] | None = None
    warnings: list[Problem] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        plain = {name: value for name, value in vars(self).items() if name != "resamples"}
        plain["warnings"] = [warning.as_dict() for warning in self.warnings]
        plain["breakdown"] = self.breakdown and {
            value: part.as_dict() for value, part in self.breakdown.items()
        }
        return plain
