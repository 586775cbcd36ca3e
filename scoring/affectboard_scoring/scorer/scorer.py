"""Score checked predictions against an answer key."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import asdict

from ..contract.arrays import Floats, Ints
from ..contract.formula import Formula
from ..contract.process import for_each
from ..contract.report import AnyFigure, Basis, Detail, Measurement, Report, Table, Value
from ..contract.spec import MetricSpec, TrackSpec
from ..data.answer_key import AnswerKey
from ..kinds import make_kind
from ..metrics.metric import Method
from ..metrics.pairs import Pairs, Truth
from ..resampling.draws import RESAMPLES, Draws
from ..resampling.statistics import percentile_interval
from ..tables.arrow import compute, to_numpy
from .measures import EACH_ITEM, Measure, View, free_metrics, measure_for


class _Outcome(NamedTuple):
    value: float  # NaN where it is undefined
    by_target: list[float]
    resamples: Floats | None


class Scorer:
    """It prepares the labels once, so keep it for many files."""

    def __init__(self, spec: TrackSpec, key: AnswerKey) -> None:
        self.spec, self.key = spec, key
        self.kind = make_kind(spec.kind, spec.options, key.targets, key.classes)
        items = np.flatnonzero(key.chosen)
        # NumPy sorts small integers by their digits, which is several times as quick.
        groups = key.groups[items].astype(np.min_scalar_type(len(key.group_names)))
        self._items = items[np.argsort(groups, kind="stable")]
        # The groups of the chosen items, numbered from 0. Those without a label are drawn too.
        self._groups = np.cumsum(np.diff(key.groups[self._items], prepend=-1) != 0) - 1
        self.draws = Draws(key.draws, int(self._groups[-1]) + 1)
        self._truths: dict[View, list[tuple[Ints, Truth]]] = {}

    def warm_up(self) -> None:
        """Do now what the first report would have to do, whatever its file."""
        self.draws.draw_ahead()
        for metric in self.spec.metrics:
            if not metric.formula and metric.own is None:
                self._truths_for(measure_for(metric, self.kind).view)

    def report(self, predictions: Floats, with_free: bool = False) -> Report:
        """Score by the track's metrics; `with_free` adds those that cost nothing beside them."""
        metrics, ranking = self.spec.metrics, self.spec.ranking
        if with_free:
            metrics = [*metrics, *free_metrics(self.kind, metrics)]
        resampled = {ranking.name, *ranking.uses.values()} if self.basis.groups > 1 else set()
        outcomes = self._outcomes(predictions, metrics, resampled)
        value, _, resamples = outcomes[ranking.name]
        if resamples is None or not math.isfinite(value):
            resamples = np.full(RESAMPLES, np.nan)
        resamples = np.where(np.isfinite(resamples), resamples, np.nan)
        measurements = [self._measurement(metric, outcomes[metric.name]) for metric in metrics]
        return Report(
            metrics=measurements,
            targets=self.key.targets,
            interval=percentile_interval(resamples),
            basis=self.basis,
            resamples=[None if math.isnan(one) else one for one in resamples.tolist()],
            figures=[*self._by_part(metrics, outcomes), *self._figures(predictions)],
        )

    def report_beside(self, predictions: Floats) -> Report:
        """What a track with an organizer's scorer gets from us: other metrics, and figures."""
        metrics = [metric for metric in self.spec.metrics if metric.own is None]
        outcomes = self._outcomes(predictions, metrics, set())
        return Report(
            metrics=[self._measurement(metric, outcomes[metric.name]) for metric in metrics],
            targets=self.key.targets,
            interval=None,
            basis=self.basis,
            figures=[*self._by_part(metrics, outcomes), *self._figures(predictions)],
        )

    def score(self, predictions: Floats) -> Value:
        """The ranking score alone, which is quicker than a report."""
        ranking = self.spec.ranking
        needed = [one for one in self.spec.metrics if one is ranking or ranking.formula]
        return _defined(self._outcomes(predictions, needed, set())[ranking.name].value)

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        """Late fusion of several entries' predictions, given best first."""
        return self.kind.fuse(entries)

    def breakdown(self, attribute: str) -> dict[str, "Scorer"]:
        """One scorer for each value of an item attribute."""
        keys = self.key.breakdown(attribute)
        return {value: Scorer(self.spec, key) for value, key in keys.items()}

    @cached_property
    def basis(self) -> Basis:
        """How many items and groups have a label."""
        key = self.key
        labelled = np.logical_or.reduce(~np.isnan(key.values))
        if len(labelled) > len(key.frames):
            labelled = np.logical_or.reduceat(labelled, key.frames.cumsum() - key.frames)
        labelled &= key.chosen
        groups = int(np.count_nonzero(np.bincount(key.groups[labelled])))
        return Basis(items=int(labelled.sum()), groups=groups, resampled=key.resampled)

    def _outcomes(
        self, predictions: Floats, metrics: list[MetricSpec], resampled: Collection[str]
    ) -> dict[str, _Outcome]:
        by_view: dict[View, list[Measure]] = {}
        for metric in metrics:
            if not metric.formula:
                measure = measure_for(metric, self.kind)
                by_view.setdefault(measure.view, []).append(measure)
        outcomes: dict[str, _Outcome] = {}
        with np.errstate(all="ignore"):
            for view, measures in by_view.items():
                outcomes |= self._measure(view, measures, predictions, resampled)
        for metric in metrics:
            if metric.formula:
                outcomes[metric.name] = _by_formula(metric, outcomes)
        return outcomes

    def _measure(
        self, view: View, measures: list[Measure], predictions: Floats, resampled: Collection[str]
    ) -> dict[str, _Outcome]:
        """Metrics that see the values in the same way share what is derived from them."""

        def measure(target: tuple[tuple[Ints, Truth], Floats]) -> list[tuple[Any, Any]]:
            """One target at a time keeps what is derived from it within the processor's cache."""
            (rows, truth), column = target
            if not len(rows):
                return [(None, None)] * len(measures)
            pairs = Pairs(truth, column.take(rows, axis=0))
            return [
                (method.tally(pairs), method.summarise(pairs) if name in resampled else None)
                for name, method, _ in measures
            ]

        columns = view.columns(self.kind, predictions, labels=False)
        targets = zip(self._truths_for(view), columns, strict=True)
        measured = for_each(measure, targets, len(self._rows))
        outcomes = {}
        for place, (name, method, _) in enumerate(measures):
            tallies, summaries = zip(*(target[place] for target in measured), strict=True)
            scores = _scores(method, tallies)
            value, resamples = float(np.mean(scores)), None
            if name in resampled and math.isfinite(value):
                resamples = method.resample(summaries, self.draws).mean(axis=1)
            outcomes[name] = _Outcome(value, scores, resamples)
        return outcomes

    def _truths_for(self, view: View) -> list[tuple[Ints, Truth]]:
        if view not in self._truths:
            self._truths[view] = self._prepare(view)
        return self._truths[view]

    def _prepare(self, view: View) -> list[tuple[Ints, Truth]]:
        """For each target, the rows that have a label."""
        lengths = self.key.frames[self._items]
        groups = np.repeat(self._groups, lengths)
        wanted = {name for one in self.spec.metrics for name in (one.over, one.mean_by) if name}
        if self.kind.scores_items_apart:
            wanted.add(EACH_ITEM)
        codes = {name: np.repeat(self._item_codes(name), lengths) for name in wanted}
        classes = view.class_count(self.kind)

        def prepare(column: Floats) -> tuple[Ints, Truth]:
            labels = column.take(self._rows, axis=0)
            truth = Truth(labels, groups, self.draws.groups, classes, codes)
            missing = np.isnan(labels).reshape(len(groups), -1).all(axis=1)
            if missing.any():
                return self._rows[~missing], truth.only(np.flatnonzero(~missing))
            return self._rows, truth

        columns = view.columns(self.kind, self.key.values, labels=True)
        return for_each(prepare, columns, len(self._rows))

    def _item_codes(self, column: str) -> Ints:
        if column == EACH_ITEM:
            return self._items
        return to_numpy(compute.dictionary_encode(self.key.attributes[column]).indices)[self._items]

    @cached_property
    def _rows(self) -> Ints:
        """The rows of the chosen items, group by group."""
        frames = self.key.frames
        lengths = frames[self._items]
        shift = (frames.cumsum() - frames)[self._items] - (lengths.cumsum() - lengths)
        return np.arange(lengths.sum()) + np.repeat(shift, lengths)

    def _measurement(self, metric: MetricSpec, outcome: _Outcome) -> Measurement:
        by_target = list(map(_defined, outcome.by_target)) if metric.per_target else []
        return Measurement(**asdict(metric), value=_defined(outcome.value), by_target=by_target)

    def _by_part(self, metrics: list[MetricSpec], outcomes: dict[str, _Outcome]) -> list[Table]:
        """Parts have metrics of their own, so their targets cannot stand in one column."""
        tables = []
        for slug in dict.fromkeys(metric.part for metric in metrics if metric.part):
            targets = self.kind.part(slug)[0].targets
            own = [one for one in metrics if one.part == slug]
            own = [one for one in own if len(outcomes[one.name].by_target) == len(targets) > 1]
            if own:
                values = zip(*(outcomes[one.name].by_target for one in own), strict=True)
                table = Table(
                    name=f"{slug}.targets",
                    title=f"{slug}: by target",
                    needs=Detail.BY_TARGET,
                    columns=["Target", *(one.title for one in own)],
                    names=targets,
                    rows=[list(map(_defined, row)) for row in values],
                )
                tables.append(table)
        return tables

    def _figures(self, predictions: Floats) -> list[AnyFigure]:
        rows = slice(None) if self.key.chosen.all() else self._rows
        figures = self.kind.figures(self.key.values[:, rows], predictions[:, rows])
        # A kind may leave NumPy's numbers and arrays in them, and NaN for what is undefined.
        text = msgspec.json.encode(figures, enc_hook=lambda numbers: numbers.tolist())
        return msgspec.json.decode(text, type=list[AnyFigure])


def _scores(method: Method, tallies: Sequence[Any]) -> list[float]:
    """A target without labels has no tally, and no score."""
    known = [tally for tally in tallies if tally is not None]
    scores = iter(method.scores(known) if known else [])
    return [math.nan if tally is None else next(scores) for tally in tallies]


def _by_formula(metric: MetricSpec, outcomes: dict[str, _Outcome]) -> _Outcome:
    formula = Formula(metric.formula)
    used = {variable: outcomes[name] for variable, name in metric.uses.items()}
    value = float(formula({variable: one.value for variable, one in used.items()}))
    resamples = {name: one.resamples for name, one in used.items() if one.resamples is not None}
    return _Outcome(value, [], formula(resamples) if len(resamples) == len(used) else None)


def _defined(value: float) -> Value:
    return float(value) if math.isfinite(value) else None
