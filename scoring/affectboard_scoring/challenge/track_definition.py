"""The keys of [[tracks]]."""

from typing import Annotated, Any

from msgspec import field, structs

from ..contract.formula import Formula, variable
from ..contract.problems import Problem, Refusal, listed
from ..contract.sandbox import SandboxSpec
from ..contract.sections import Section, read_section
from ..contract.spec import MetricSpec
from ..contract.splits import IGNORED, SPLITS, UNLABELLED
from ..contract.values import FolderPath, FormulaText, Names, Number, Slug, Text, Word
from ..data.definition import DataDefinition
from ..kinds import make_kind
from ..kinds.definition import KindDefinition
from ..kinds.parts.kind import Parts

FORMULA_NAME = "score"
_ALWAYS_KNOWN = (*SPLITS, UNLABELLED, IGNORED)
_CHALLENGE_WIDE = ("withheld", "public_labels")


class PublishedScore(Section, kw_only=True):
    """A figure from a paper."""

    system: Text
    source: Text
    validation: Number | None = None
    test: Number | None = None


def _own_data(value: Any) -> Any:
    """Checked now, and laid over [data] later."""
    read_section(DataDefinition, value, "tracks.data")
    if shared := [key for key in _CHALLENGE_WIDE if key in value]:
        raise ValueError(f"{listed(shared)} holds for all tracks, so it belongs under [data]")
    return value


class TrackDefinition(KindDefinition, kw_only=True):
    """One of [[tracks]]. `data` holds those keys of [data] that differ for this track."""

    slug: Slug
    title: Text = ""
    kind: Word = ""
    labels: FolderPath
    targets: Names | None = None
    missing_labels: bool = False
    formula: FormulaText | None = None
    formula_title: Text = "Score"
    higher_is_better: bool = True  # of the formula
    file: Text | None = None
    published: list[PublishedScore] = []
    data: Annotated[dict[str, Any], _own_data] = {}
    sandbox: SandboxSpec = field(default_factory=SandboxSpec)

    def __post_init__(self) -> None:
        if not self.kind and "parts" not in self.options:
            raise Refusal(Problem("missing_key", "The key kind is missing", "Add it."))
        self.kind = self.kind or Parts.name
        super().__post_init__()
        if self.kind == Parts.name and (self.targets or not self.formula):
            raise ValueError("a track of parts needs a formula, and each part its own targets")
        self.title = self.title or self.slug
        self.all_metrics()

    def inherit(self, shared: DataDefinition) -> None:
        """From now on `data` is whole, and lists the columns that the track needs of each item."""
        if unknown := set(self.data.get("splits", ())) - {*shared.splits, *_ALWAYS_KNOWN}:
            raise ValueError(
                f"the track {self.slug}: list {listed(unknown)} under [data.splits] too"
            )
        self.data = shared.as_table() | self.data
        self.data["splits"] = shared.splits | self.data.get("splits", {})
        own = self.data_definition
        needed = [name for metric in self.all_metrics() for name in (metric.mean_by, metric.over)]
        needed.append(self.options.get("rate", ""))
        self.data["attributes"] = list(dict.fromkeys([*own.attributes, *filter(None, needed)]))

    @property
    def data_definition(self) -> DataDefinition:
        """[data], as it holds for this track."""
        return read_section(DataDefinition, self.data)

    @property
    def ranking(self) -> MetricSpec:
        """The metric that ranks the track."""
        return self.all_metrics()[0]

    def all_metrics(self) -> list[MetricSpec]:
        """The formula first, if there is one; then the track's own, or those of its parts."""
        kind = make_kind(self.kind, self.options)
        metrics = self.metric_specs(kind)
        by_variable = {metric.name: metric.name for metric in metrics}
        for part in kind.options.parts if isinstance(kind, Parts) else []:
            for metric in part.metric_specs(kind.part(part.slug)[0]):
                name = f"{variable(part.slug)}.{metric.name}"
                by_variable.setdefault(variable(part.slug), name)
                by_variable[name] = name
                named = {"name": name, "title": f"{metric.title}, {part.slug}", "part": part.slug}
                function = metric.function or metric.name
                metrics.append(
                    structs.replace(metric, **named, function=function, per_target=False)
                )
        return (
            [self._formula_metric(self.formula, by_variable), *metrics] if self.formula else metrics
        )

    def _formula_metric(self, formula: str, by_variable: dict[str, str]) -> MetricSpec:
        names = Formula(formula).names
        if not names or (unknown := [name for name in names if name not in by_variable]):
            what = f"{listed(unknown)} is unknown" if names else "it names no metric"
            raise ValueError(f"formula: {what}; it may use {listed(by_variable)}")
        return MetricSpec(
            name=FORMULA_NAME,
            title=self.formula_title,
            higher_is_better=self.higher_is_better,
            per_target=False,
            formula=formula,
            uses={name: by_variable[name] for name in names},
        )
