"""The keys that a track and a part share: a kind, its options and its metrics."""

import re
from typing import Annotated, Any

from ..contract.problems import Refusal, listed
from ..contract.sections import Section, read_section, unknown_key
from ..contract.spec import MetricSpec
from ..contract.values import Text, Word
from ..metrics import METRICS, Metric
from ..tables.names import fold
from .kind import AnyKind
from .registry import KINDS, make_kind

_FROM_A_PACKAGE = ". If it comes from another package, install that"


class MetricDefinition(Section, kw_only=True):
    """One of `metrics`. A bare name stands for the table that has only that."""

    name: Word
    mean_by: Text | None = None
    over: Text | None = None

    def spec(self, kind: AnyKind) -> MetricSpec:
        """Raises ValueError for a metric that the kind does not offer."""
        metric = _variant(self.name, kind)
        spec = metric.spec
        spec.per_target = spec.per_target and kind.keeps_targets(metric.takes)
        for word, column in (("by", self.mean_by), ("over", self.over)):
            if column:
                spec.function = metric.name
                spec.name += f"_{word}_{re.sub(r'[^a-z0-9]+', '_', column.casefold())}"
                spec.title += f" {word} {column}"
        spec.mean_by, spec.over = self.mean_by or "", self.over or ""
        return spec


def _registered(name: str) -> str:
    """Ours may be written in any case or spacing, or by their titles."""
    ours = METRICS.built_in.values()
    spellings = {fold(spelling): one.name for one in ours for spelling in (one.title, one.name)}
    return spellings.get(fold(name), name)


def _variant(name: str, kind: AnyKind) -> Metric:
    if name in METRICS and (metric := METRICS[name].taking(kind.offers)):
        return metric
    offered = listed(one.name for one in METRICS.usable() if one.taking(kind.offers)) or "none"
    hint = "" if name in METRICS else _FROM_A_PACKAGE
    raise ValueError(f"metrics: this {kind.name} track offers {offered}, not {name}{hint}")


ListedMetric = Annotated[
    MetricDefinition, lambda value: {"name": value} if isinstance(value, str) else value
]


class KindDefinition(Section, kw_only=True):
    """`options` holds the keys that belong to the kind."""

    other_keys = "options"

    kind: Word
    metrics: list[ListedMetric] = []
    options: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"kind {self.kind!r} is none of {listed(KINDS)}{_FROM_A_PACKAGE}")
        kind = KINDS[self.kind]
        if not self.metrics and kind.default_metric and self.needs_metric:
            self.metrics = [MetricDefinition(name=kind.default_metric)]
        for metric in self.metrics:
            metric.name = _registered(metric.name)
        self.metrics = [one for at, one in enumerate(self.metrics) if one not in self.metrics[:at]]
        takes = [METRICS[one.name].takes for one in self.metrics if one.name in METRICS]
        given = kind.options_for_metrics(takes) | self._own_options(kind)
        self.options = read_section(kind.Options, given).as_table()
        self.metric_specs(make_kind(self.kind, self.options))

    @property
    def needs_metric(self) -> bool:
        """If so, it gets its kind's usual one where it lists none."""
        return True

    def _own_options(self, kind: type[AnyKind]) -> dict[str, Any]:
        own = kind.Options.__struct_fields__
        others = {name for one in KINDS.built_in.values() for name in one.Options.__struct_fields__}
        unknown = [name for name in self.options if name not in own]
        if foreign := [name for name in unknown if name in others]:
            raise ValueError(f"a track of the kind {self.kind} takes no {listed(foreign)}")
        if unknown:
            raise Refusal(*(unknown_key(name, own) for name in unknown))
        return self.options

    def metric_specs(self, kind: AnyKind) -> list[MetricSpec]:
        """The listed metrics, as the kind computes them."""
        return [metric.spec(kind) for metric in self.metrics]

    def as_table(self) -> dict[str, Any]:
        """As it stands in challenge.toml, with the options among the other keys."""
        table = super().as_table()
        if self.metrics:
            table["metrics"] = [
                metric.as_table() if metric.over or metric.mean_by else metric.name
                for metric in self.metrics
            ]
        table.pop("options", None)
        return table | self.options
