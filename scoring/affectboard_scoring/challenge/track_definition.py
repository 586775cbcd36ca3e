"""The keys of [[tracks]]."""

from copy import copy
from typing import Annotated, Any

from msgspec import Meta, field, structs

from ..contract.formula import Formula, variable
from ..contract.problems import Problem, Refusal, listed
from ..contract.sandbox import SandboxSpec
from ..contract.sections import Section, read_section
from ..contract.spec import MetricSpec, ScorerSpec
from ..contract.splits import IGNORED, SPLITS, UNLABELLED
from ..contract.values import FolderPath, FormulaText, Names, Number, Slug, Text, Word
from ..data.definition import DataDefinition
from ..kinds import KINDS, make_kind
from ..kinds.definition import KindDefinition, MetricDefinition
from ..kinds.free import Free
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


class ScorerDefinition(Section, kw_only=True):
    """`scorer`. A bare path stands for the table that has only that."""

    file: FolderPath
    share: bool = False  # with participants
    image: Text | None = None  # by default, that of the track's sandbox
    memory_gb: Annotated[float, Meta(ge=0.25, le=4096)] = 2
    seconds: Annotated[float, Meta(ge=1, le=3600)] = 60
    interval_seconds: Annotated[float, Meta(ge=0, le=3600)] = 5

    def __post_init__(self) -> None:
        if not self.file.endswith(".py"):
            raise ValueError("name a Python file, such as score.py")
        if self.share and "/" not in self.file:
            raise ValueError(
                "share hands out all files beside the scorer, so give it a folder of its own, "
                "as in scorer/score.py"
            )


ListedScorer = Annotated[
    ScorerDefinition, lambda value: {"file": value} if isinstance(value, str) else value
]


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
    scorer: ListedScorer | None = None
    higher_is_better: bool = True  # of the formula or the scorer
    file: Text | None = None
    published: list[PublishedScore] = []
    data: Annotated[dict[str, Any], _own_data] = {}
    sandbox: SandboxSpec = field(default_factory=SandboxSpec)

    def __post_init__(self) -> None:
        if not self.kind and "parts" not in self.options:
            raise Refusal(Problem("missing_key", "The key kind is missing", "Add it."))
        self.kind = self.kind or Parts.name
        super().__post_init__()
        if self.scorer and self.formula:
            raise ValueError("give either scorer or formula")
        kinds = [self.kind, *(part["kind"] for part in self.options.get("parts", ()))]
        if Free.name in kinds and not self.scorer:
            raise ValueError('the kind free has no metrics, so name a scorer = "score.py"')
        if self.kind == Parts.name and (self.targets or not (self.formula or self.scorer)):
            raise ValueError("a track of parts needs a formula, and each part its own targets")
        self.title = self.title or self.slug
        self.all_metrics()

    @property
    def needs_metric(self) -> bool:
        return not self.scorer

    @property
    def scorer_spec(self) -> ScorerSpec | None:
        """Before it has been tried."""
        if not (scorer := self.scorer):
            return None
        return ScorerSpec(
            file=scorer.file,
            image=scorer.image or self.sandbox.image,
            memory_gb=scorer.memory_gb,
            seconds=scorer.seconds,
            interval_seconds=scorer.interval_seconds,
        )

    def without_scorer(self) -> "TrackDefinition":
        """Ranked by the first metric that it lists, or else by its kind's usual one."""
        plain = copy(self)
        plain.scorer = None
        if not self.metrics and (usual := KINDS[self.kind].default_metric):
            plain.metrics = [MetricDefinition(name=usual)]
        return plain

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
        """The formula or the scorer first; then the track's own, or those of its parts."""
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
        if self.scorer:  # what it returns has no names until it has run
            own = MetricSpec(name=FORMULA_NAME, title="Score", per_target=False, own="")
            return [structs.replace(own, higher_is_better=self.higher_is_better), *metrics]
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
