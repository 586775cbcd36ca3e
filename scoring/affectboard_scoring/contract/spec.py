"""What a track is, as far as anyone needs to know who does not read its files."""

from typing import Any

from msgspec import Struct, field

from .sandbox import SandboxSpec


class MetricSpec(Struct, kw_only=True, omit_defaults=True):
    """A metric, described well enough to rank by it, to show it and to compute it."""

    name: str
    title: str
    higher_is_better: bool = True
    span: float | None = None  # from its lowest value to its highest, if it has such ends
    in_label_units: bool = False  # the labels can move it by no more than their own range
    per_target: bool = True  # whether it is the mean of one value for each target
    # For the scorer alone:
    function: str = ""  # the registered metric, if that has another name
    part: str = ""  # the part of the track that it scores
    mean_by: str = ""  # the item column by which rows are averaged first
    over: str = ""  # the item column over whose values it is averaged
    formula: str = ""  # it is this formula of other metrics
    uses: dict[str, str] = {}  # the formula's names, and the metrics that they stand for
    own: str | None = None  # its key in what an organizer's scorer returns; "" for a lone number

    @property
    def sign(self) -> int:
        """Times this, a higher value is better."""
        return 1 if self.higher_is_better else -1


class ScorerSpec(Struct, kw_only=True):
    """An organizer's own scorer."""

    file: str  # its path in the challenge folder
    image: str
    memory_gb: float
    seconds: float  # for one call
    interval_seconds: float  # for all resamples of one submission
    tried: bool = False  # if so, the track's metrics are those that it returned then


class TrackSpec(Struct, kw_only=True):
    """A track's kind, its columns and how it is scored."""

    kind: str
    options: dict[str, Any]  # the kind's own keys; only the kind reads them
    metrics: list[MetricSpec]
    targets: list[str]
    classes: list[str]
    fusion: str  # how several entries are fused, in words
    reported_by_target: bool = False  # whether papers tabulate each target, not just the mean
    sandbox: SandboxSpec = field(default_factory=SandboxSpec)
    scorer: ScorerSpec | None = None

    @property
    def ranking(self) -> MetricSpec:
        """The metric that ranks the track."""
        return self.metrics[0]
