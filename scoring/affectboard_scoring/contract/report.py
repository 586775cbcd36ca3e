"""All that a scorer says about one file. A site stores, ranks and draws nothing else."""

from enum import IntEnum
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .rounding import coarse_interval, rounded
from .spec import MetricSpec

VERSION = 1

Value = float | None  # None where a metric is undefined


class Detail(IntEnum):
    """How much of a report someone may see. Every further number says more about the labels."""

    ONE_NUMBER = 1  # the ranking score, with a coarse interval
    BY_TARGET = 2  # also the other metrics, and the score of each target
    EVERYTHING = 3  # also what could spell out labels, such as a confusion matrix


class Measurement(MetricSpec, kw_only=True):
    """A metric with its values."""

    value: Value
    by_target: list[Value] = []  # in the order of the report's targets


class Figure(Struct, kw_only=True, tag_field="form", tag=str.lower):
    """Something to draw beside the scores."""

    name: str
    title: str
    needs: Detail = Detail.EVERYTHING


class Table(Figure, kw_only=True):
    """Values with a name for each row."""

    columns: list[str]  # the first heads the names
    names: list[str]
    rows: list[list[Value]]


class Matrix(Figure, kw_only=True):
    """Counts by label and prediction. Only the cells above zero are kept."""

    names: list[str]
    rows: list[int]
    columns: list[int]
    counts: list[int]

    def as_dict(self, with_zeros: bool) -> dict[str, dict[str, int]]:
        """By the row's name, then by the column's."""
        zeros = dict.fromkeys(self.names if with_zeros else [], 0)
        cells = {name: zeros.copy() for name in self.names}
        for row, column, count in zip(self.rows, self.columns, self.counts, strict=True):
            cells[self.names[row]][self.names[column]] = count
        return cells

    def commonest_errors(self, most: int) -> list[tuple[str, str, int]]:
        """Label, prediction and count, for a matrix that is too large to draw."""
        cells = zip(self.rows, self.columns, self.counts, strict=True)
        errors = sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: -cell[2])
        return [(self.names[row], self.names[column], n) for row, column, n in errors[:most]]

    @property
    def drawable(self) -> bool:
        """Whether all its cells fit on a page."""
        return len(self.names) <= 30


class Line(Struct):
    """One curve, with both axes from 0 to 1."""

    name: str
    x: list[float]
    y: list[float]


class Curves(Figure, kw_only=True):
    """Lines on shared axes, such as an ROC curve for each target."""

    x_title: str
    y_title: str
    lines: list[Line]


AnyFigure = Table | Matrix | Curves


class Basis(Struct, kw_only=True):
    """What a score rests on."""

    items: int  # those with a label
    groups: int  # likewise
    resampled: str  # the group column's name, "items" or "recordings"


class Report(Struct, kw_only=True):
    """A result in the versioned form that a site stores.

    Its first metric ranks. Its resamples pair with those of any report on the same groups.
    """

    version: int = VERSION
    metrics: list[Measurement]
    targets: list[str]
    interval: tuple[float, float] | None
    basis: Basis
    resamples: list[Value] = []
    figures: list[AnyFigure] = []
    drawn: int = 1_000  # how many of the resamples were made; a slow scorer leaves the rest None

    @property
    def ranking(self) -> Measurement:
        """The metric that ranks the track."""
        return self.metrics[0]

    @property
    def score(self) -> Value:
        """The value of the metric that ranks the track."""
        return self.ranking.value

    @property
    def by_metric(self) -> dict[str, Value]:
        """Each metric's value, by its name."""
        return {metric.name: metric.value for metric in self.metrics}

    @property
    def by_target(self) -> dict[str, Value]:
        """The ranking metric's value for each target."""
        return dict(zip(self.targets, self.ranking.by_target, strict=False))

    @property
    def recall(self) -> dict[str, Value] | None:
        """By class, where the report has a table of that name."""
        table = self.figure("recall")
        if not isinstance(table, Table):
            return None
        return {name: row[0] for name, row in zip(table.names, table.rows, strict=True)}

    @property
    def confusion(self) -> dict[str, dict[str, int]] | None:
        """By label, then by prediction. Beyond 30 classes, zeros are left out."""
        matrix = self.figure("confusion")
        return matrix.as_dict(with_zeros=matrix.drawable) if isinstance(matrix, Matrix) else None

    def figure(self, name: str) -> AnyFigure | None:
        """The figure of this name, if the report has it."""
        return next((figure for figure in self.figures if figure.name == name), None)

    def shown(self, detail: Detail) -> Self:
        """As someone may see it: rounded, and without all that they must not see."""
        by_target = detail >= Detail.BY_TARGET
        metrics = [
            replace(
                metric,
                value=rounded(metric.value),
                by_target=[rounded(value) for value in metric.by_target] if by_target else [],
            )
            for metric in (self.metrics if by_target else self.metrics[:1])
        ]
        interval = self.interval and (rounded(self.interval[0]), rounded(self.interval[1]))
        return replace(
            self,
            metrics=metrics,
            targets=self.targets if by_target else [],
            interval=interval if by_target else coarse_interval(metrics[0].value, interval),
            resamples=[],
            figures=[_rounded(figure) for figure in self.figures if figure.needs <= detail],
        )

    def to_json(self) -> str:
        """The report as JSON, in which it is stored and passed between programs."""
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read such JSON. Raises ValueError if it is no report, or from a newer Affectboard."""
        try:
            report = msgspec.json.decode(text, type=cls)
        except msgspec.DecodeError as error:
            raise ValueError(f"That is not a report: {error}") from None
        if report.version > VERSION:
            raise ValueError(f"A report of version {report.version} needs a newer Affectboard.")
        return report


def _rounded(figure: AnyFigure) -> AnyFigure:
    if isinstance(figure, Table):
        return replace(figure, rows=[[rounded(value) for value in row] for row in figure.rows])
    return figure
