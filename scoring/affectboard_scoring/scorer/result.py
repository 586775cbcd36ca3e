"""A report as the library hands it out. A value is None where its metric is undefined."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..contract.arrays import Floats
from ..contract.problems import Problem
from ..contract.report import Report, Value

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = (
    *("track", "split", "metric", "score", "interval", "targets", "metrics", "per_target"),
    *("items", "groups", "resampled", "recall", "confusion"),
)


@dataclass(repr=False)
class Result:
    """One file's scores on one track and split. A value is None where its metric is undefined.

    - `track` and `split` are their names.
    - `breakdown` has a `Result` for each value of the attribute `by`, if one was given.
    - `warnings` lists a `Problem` for each doubt about the file, such as a constant column.
    - `report` is the same result as a `Report`.
    """

    track: str
    split: str
    report: Report
    breakdown: dict[str, "Result"] | None = None
    warnings: list[Problem] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Result({self.track}, {self.split}: {self.metric} {self.score}, {self.interval})"

    @property
    def metric(self) -> str:
        """The name of the metric that ranks the track."""
        return self.report.ranking.name

    @property
    def score(self) -> Value:
        """The value of that metric, which is usually its mean over the targets."""
        return self.report.score

    @property
    def interval(self) -> tuple[float, float] | None:
        """The two ends of the score's 95% interval, which is the middle 95% of its resamples."""
        return self.report.interval

    @property
    def targets(self) -> dict[str, Value]:
        """The score by target."""
        return self.report.by_target

    @property
    def metrics(self) -> dict[str, Value]:
        """The values of the track's metrics by name, with others that cost no further work."""
        return self.report.by_metric

    @property
    def per_target(self) -> dict[str, dict[str, Value]]:
        """The same values for each target, as in `per_target["ccc"]["Valence"]`."""
        return {
            metric.name: dict(zip(self.report.targets, metric.by_target, strict=False))
            for metric in self.report.metrics
        }

    @property
    def items(self) -> int:
        """How many items have a label."""
        return self.report.basis.items

    @property
    def groups(self) -> int:
        """How many groups, such as speakers, have a label."""
        return self.report.basis.groups

    @property
    def resampled(self) -> str:
        """What the interval resamples: the group column's name, "items" or "recordings"."""
        return self.report.basis.resampled

    @property
    def resamples(self) -> Floats:
        """The score in each resample; NaN where it is undefined."""
        return np.array(self.report.resamples, dtype=np.float64)

    @property
    def recall(self) -> dict[str, Value] | None:
        """Each class's recall, on a track of classes."""
        return self.report.recall

    @property
    def confusion(self) -> dict[str, dict[str, int]] | None:
        """Counts by label, then by prediction. Beyond 30 classes, zeros are left out."""
        return self.report.confusion

    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        """As pandas DataFrames: "metrics", "targets", any "breakdown", and each figure by name."""
        from .data_frames import data_frames  # pandas is slow to import

        parts = {value: part.report for value, part in (self.breakdown or {}).items()}
        return data_frames(self.report, parts)

    def as_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        plain = {name: getattr(self, name) for name in _PLAIN}
        parts = {value: part.as_dict() for value, part in (self.breakdown or {}).items()} or None
        figures = [one for one in self.report.figures if one.name not in ("recall", "confusion")]
        plain["drawn"] = self.report.drawn
        plain["figures"] = msgspec.to_builtins(figures)
        return plain | {"breakdown": parts, "warnings": [one.as_dict() for one in self.warnings]}
