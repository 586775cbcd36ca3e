"""What a track is, as far as anyone needs to know who does not read its files."""

from typing import Any

from msgspec import Struct


class MetricSpec(Struct, kw_only=True):
    """A metric, described well enough to rank by it and to show it."""

    name: str
    title: str
    higher_is_better: bool = True
    span: float | None = None  # from its lowest value to its highest; None if the labels set that

    @property
    def sign(self) -> int:
        """Times this, a higher value is better."""
        return 1 if self.higher_is_better else -1


class TrackSpec(Struct, kw_only=True):
    """A track's kind, its columns and how it is scored."""

    kind: str
    options: dict[str, Any]  # the kind's own keys; only the kind reads them
    metrics: list[MetricSpec]
    targets: list[str]
    classes: list[str]
    fusion: str  # how several entries are fused, in words
    reported_by_target: bool = False  # whether papers tabulate each target, not just the mean

    @property
    def ranking(self) -> MetricSpec:
        """The metric that ranks the track."""
        return self.metrics[0]
