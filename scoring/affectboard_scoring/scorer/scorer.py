"""Score checked predictions against an answer key."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import asdict

from ..contract.arrays import Floats, Ints
from ..contract.problems import ChallengeError, Problem
from ..contract.report import Basis, Measurement, Report, Value
from ..contract.spec import TrackSpec
from ..data.answer_key import AnswerKey
from ..kinds import make_kind
from ..metrics import METRICS, Metric
from ..metrics.pairs import Pairs, Truth
from ..resampling.draws import RESAMPLES, Draws
from ..resampling.statistics import percentile_interval

Scores = dict[str, list[float]]  # by metric, then in the order of the targets


class Scorer:
    """It prepares the labels once, so keep it for many files."""

    def __init__(self, spec: TrackSpec, key: AnswerKey) -> None:
        self.spec, self.key = spec, key
        self.kind = make_kind(spec.kind, spec.options)
        items = np.flatnonzero(key.chosen)
        self._items = items[np.argsort(key.groups[items], kind="stable")]
        # The groups of the chosen items, numbered from 0. Those without a label are drawn too.
        self._groups = np.cumsum(np.diff(key.groups[self._items], prepend=-1) != 0) - 1
        self.draws = Draws(key.draws, int(self._groups[-1]) + 1)

    def report(self, predictions: Floats, with_free: bool = False) -> Report:
        """Score by the track's metrics; `with_free` adds those that cost nothing beside them."""
        metrics = self._metrics(with_free)
        evaluate = self._items_apart if self.kind.scores_items_apart else self._pooled
        with np.errstate(all="ignore"):
            scores, resamples = evaluate(predictions, metrics)
        measurements = [_measurement(metric, scores[metric.name]) for metric in metrics]
        resamples = np.where(np.isfinite(resamples), resamples, np.nan)
        if self.basis.groups < 2 or measurements[0].value is None:
            resamples = np.full(RESAMPLES, np.nan)
        rows = slice(None) if self.key.chosen.all() else self._rows
        return Report(
            metrics=measurements,
            targets=self.key.targets,
            interval=percentile_interval(resamples),
            basis=self.basis,
            resamples=np.where(np.isnan(resamples), None, resamples).tolist(),  # type: ignore[call-overload]
            figures=self.kind.figures(
                self.key.values[:, rows], predictions[:, rows], self.key.classes
            ),
        )

    def fuse(self, entries: Sequence[Floats]) -> Floats:
        """Late fusion of several entries' predictions, given best first."""
        return self.kind.fuse(entries)

    def breakdown(self, attribute: str) -> dict[str, "Scorer"]:
        """One scorer for each value of an item attribute."""
        keys = self.key.breakdown(attribute)
        return {value: Scorer(self.spec, key) for value, key in keys.items()}

    def _metrics(self, with_free: bool) -> list[Metric]:
        names = [metric.name for metric in self.spec.metrics]
        if lacking := [name for name in names if name not in METRICS]:
            cause = f"The metric {lacking[0]} is not installed"
            raise ChallengeError(
                Problem("unknown_metric", cause, "Install the package that has it.")
            )
        if with_free:
            ours = METRICS.built_in.values()
            names += [one.name for one in ours if one.free and one.takes in self.kind.offers]
        return [METRICS[name] for name in dict.fromkeys(names)]

    def _pooled(self, predictions: Floats, metrics: list[Metric]) -> tuple[Scores, Floats]:
        ranking = metrics[0].method
        scores: Scores = {metric.name: [] for metric in metrics}
        summaries = []
        # One target at a time keeps what is derived from it within the processor's cache.
        for (rows, truth), column in zip(self._truths, predictions, strict=True):
            pairs = Pairs(truth, column.take(rows))
            for metric in metrics:
                scores[metric.name].append(metric.method.score(pairs) if len(rows) else math.nan)
            summaries.append(ranking.summarise(pairs))
        return scores, ranking.resample(summaries, self.draws).mean(axis=1)

    def _items_apart(self, predictions: Floats, metrics: list[Metric]) -> tuple[Scores, Floats]:
        """Each item is scored on its own rows; a resample averages the items that it draws."""
        scores: Scores = {metric.name: [] for metric in metrics}
        item_of_row = np.repeat(np.arange(len(self.key.frames)), self.key.frames)
        totals, counts = [], []
        for (rows, truth), column in zip(self._truths, predictions, strict=True):
            starts = np.flatnonzero(np.diff(item_of_row[rows], prepend=-1))
            by_item = _score_runs(metrics, truth.labels, column.take(rows), starts)
            for metric, values in zip(metrics, by_item, strict=True):
                scores[metric.name].append(float(values.sum() / len(values)))
            totals.append(np.bincount(truth.groups[starts], by_item[0], truth.group_count))
            counts.append(np.bincount(truth.groups[starts], minlength=truth.group_count))
        total, count = np.split(self.draws.add_up(np.array(totals + counts, float).T), 2, axis=1)
        return scores, (total / count).mean(axis=1)

    @cached_property
    def _rows(self) -> Ints:
        """The rows of the chosen items, group by group."""
        frames = self.key.frames
        lengths = frames[self._items]
        shift = (frames.cumsum() - frames)[self._items] - (lengths.cumsum() - lengths)
        return np.arange(lengths.sum()) + np.repeat(shift, lengths)

    @cached_property
    def _truths(self) -> list[tuple[Ints, Truth]]:
        """For each target, the rows that have a label."""
        all_groups = np.repeat(self._groups, self.key.frames[self._items])
        truths = []
        for column in self.key.values:
            rows, groups, labels = self._rows, all_groups, column.take(self._rows)
            if not (labelled := ~np.isnan(labels)).all():
                rows, groups, labels = rows[labelled], groups[labelled], labels[labelled]
            truths.append((rows, Truth(labels, groups, self.draws.groups, len(self.key.classes))))
        return truths

    @cached_property
    def basis(self) -> Basis:
        """How many items and groups have a label."""
        key = self.key
        rows = ~np.isnan(key.values).all(axis=0)
        labelled = np.logical_or.reduceat(rows, key.frames.cumsum() - key.frames) & key.chosen
        groups = int(np.count_nonzero(np.bincount(key.groups[labelled])))
        return Basis(items=int(labelled.sum()), groups=groups, resampled=key.resampled)


def _score_runs(metrics: list[Metric], labels: Floats, predictions: Floats, starts: Ints) -> Floats:
    """Metrics by runs of rows."""
    runs = list(zip(np.split(labels, starts)[1:], np.split(predictions, starts)[1:], strict=True))
    return np.array([[one.function(y, x, np.ones(len(y))) for y, x in runs] for one in metrics])


def _defined(value: float) -> Value:
    return float(value) if math.isfinite(value) else None


def _measurement(metric: Metric, by_target: list[float]) -> Measurement:
    mean = _defined(float(np.mean(by_target)))
    return Measurement(**asdict(metric.spec), value=mean, by_target=list(map(_defined, by_target)))
