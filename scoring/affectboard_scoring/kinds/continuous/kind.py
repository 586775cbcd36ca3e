"""Regression whose rows are frames."""

from ..regression.kind import Regression, RegressionOptions


class ContinuousOptions(RegressionOptions, kw_only=True):
    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.has_frames:
            raise ValueError("a continuous track needs step, rate or time")


class Continuous(Regression):
    name = "continuous"
    Options = ContinuousOptions
