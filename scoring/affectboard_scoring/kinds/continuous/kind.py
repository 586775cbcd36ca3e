"""Regression whose rows are frames."""

from ..regression.kind import Regression, RegressionOptions


class ContinuousOptions(RegressionOptions, kw_only=True):
    """Those of regression, of which one must give the frames."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.has_frames:
            raise ValueError("a continuous track needs step, rate or time")


class Continuous(Regression):
    """A number for each target and frame."""

    name = "continuous"
    Options = ContinuousOptions
