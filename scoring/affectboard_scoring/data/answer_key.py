"""The labels of one track and split, arranged for scoring."""

import hashlib
import io
import json
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..contract.arrays import Floats, Ints, Mask, Sums
from ..bootstrap import RESAMPLES, Bootstrap
from ..resampling.statistics import percentile_interval
from ..kinds import KINDS
from ..kinds.tallies import Grouping, Tally
from ..metrics import METRICS, Metric
from ..contract.problems import ChallengeError, Problem, listed, quoted
from ..scorer.result import Result, defined

_ARRAYS = ("values", "frames", "groups", "chosen")


@dataclass(eq=False)
class AnswerKey:
    track: str
    split: str
    kind: str
    metrics: list[str]
    targets: list[str]
    classes: list[str]
    per_recording: bool
    resampled: str
    group_names: list[str]
    attributes: dict[str, list[str]]  # by item
    values: Floats  # targets by rows, in the manifest's order; NaN where there is no label
    frames: Ints  # rows per item
    groups: Ints  # each item's place in `group_names`
    chosen: Mask  # the items that count

    def score(self, predictions: Floats) -> Result:
        ranking = METRICS[self.metrics[0]]
        metrics = [*map(METRICS.__getitem__, self.metrics)]
        metrics += [metric for metric in KINDS[self.kind].metrics if metric not in metrics]
        evaluate = self._mean_of_recordings if self.per_recording else self._pooled
        per_target, resamples = evaluate(predictions, metrics)
        items, groups = self._labelled_counts
        if groups < 2:
            resamples = np.full(RESAMPLES, np.nan)
        overall = {name: defined(values.mean()) for name, values in per_target.items()}
        named = {
            name: dict(zip(self.targets, map(defined, values.tolist()), strict=True))
            for name, values in per_target.items()
        }
        return Result(
            track=self.track,
            split=self.split,
            metric=ranking.name,
            score=overall[ranking.name],
            interval=None if overall[ranking.name] is None else percentile_interval(resamples),
            targets=named[ranking.name],
            metrics=overall,
            per_target=named,
            items=items,
            groups=groups,
            resampled=self.resampled,
            resamples=resamples,
            **self._tally.details(predictions),
        )

    def _pooled(
        self, predictions: Floats, metrics: list[Metric]
    ) -> tuple[dict[str, Floats], Floats]:
        ranking = metrics[0]
        by_group, totals, constants = self._tally.count(predictions, ranking.needs)
        per_target = {metric.name: metric.per_target(totals | constants) for metric in metrics}
        resampled = self._bootstrap.resample(by_group) | self._resampled_labels | constants
        return per_target, ranking.per_target(resampled).mean(axis=1)

    def _mean_of_recordings(
        self, predictions: Floats, metrics: list[Metric]
    ) -> tuple[dict[str, Floats], Floats]:
        by_recording, _, constants = self._tally.count(
            predictions, {name for m in metrics for name in m.needs}
        )
        sums = by_recording | self._tally.label_sums | constants
        labelled = sums["n"] > 0
        scores = {metric.name: np.where(labelled, metric.per_target(sums), 0) for metric in metrics}
        by_group = {
            "score": np.add.reduceat(scores[metrics[0].name], self._group_starts),
            "n": np.add.reduceat(labelled.astype(np.float64), self._group_starts),
        }
        resampled = self._bootstrap.resample(by_group)
        with np.errstate(invalid="ignore"):
            per_target = {
                name: values.sum(axis=0) / labelled.sum(axis=0) for name, values in scores.items()
            }
            return per_target, (resampled["score"] / resampled["n"]).mean(axis=1)

    @cached_property
    def _items(self) -> Ints:
        """The chosen items, group by group."""
        items = np.flatnonzero(self.chosen)
        return items[np.argsort(self.groups[items], kind="stable")]

    @cached_property
    def _labelled_counts(self) -> tuple[int, int]:
        """How many items and groups have a label. The others are drawn too, and add nothing."""
        rows = ~np.isnan(self.values).all(axis=0)
        labelled = np.logical_or.reduceat(rows, self.frames.cumsum() - self.frames) & self.chosen
        return int(labelled.sum()), int(np.count_nonzero(np.bincount(self.groups[labelled])))

    @cached_property
    def _group_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.groups[self._items], prepend=-1))

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(f"{self.track}/{self.split}", len(self._group_starts))

    @cached_property
    def _tally(self) -> Tally:
        lengths = self.frames[self._items]
        item_starts = lengths.cumsum() - lengths
        shift = (self.frames.cumsum() - self.frames)[self._items] - item_starts
        rows = np.arange(lengths.sum()) + np.repeat(shift, lengths)
        starts = item_starts if self.per_recording else item_starts[self._group_starts]
        grouping = Grouping(rows, starts, apart=self.per_recording)
        return KINDS[self.kind].tally(self.values, grouping, self.classes)

    @cached_property
    def _resampled_labels(self) -> Sums:
        return self._bootstrap.resample(self._tally.label_sums)

    def breakdown(self, attribute: str) -> dict[str, "AnswerKey"]:
        """One key for each value of an item attribute."""
        if attribute not in self.attributes:
            mend = (
                f"The challenge has: {listed(self.attributes)}."
                if self.attributes
                else "List it in data.attributes."
            )
            raise ChallengeError(
                Problem("unknown_attribute", f"There is no attribute {quoted(attribute)}", mend)
            )
        values = np.array(self.attributes[attribute])
        present = np.unique(values[self.chosen])
        return {
            str(value): replace(self, chosen=self.chosen & (values == value)) for value in present
        }

    def divide(self, private_share: float, secret: str) -> tuple["AnswerKey", "AnswerKey"]:
        """A public and a private part that share no group. Without `secret`, nobody can tell which is where."""
        if len(self.group_names) < 2:
            raise ChallengeError(
                Problem("indivisible", f"The {self.split} split has too few groups to be divided")
            )
        lots = [
            hashlib.sha256(f"{secret}/{name}".encode()).hexdigest() for name in self.group_names
        ]
        count = min(max(round(private_share * len(lots)), 1), len(lots) - 1)
        private = np.isin(self.groups, np.argsort(lots)[:count])
        return replace(self, chosen=self.chosen & ~private), replace(
            self, chosen=self.chosen & private
        )

    def to_bytes(self) -> bytes:
        """One line of JSON, then the arrays in NumPy's format. The same key gives the same bytes."""
        plain = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        arrays = [plain.pop(name) for name in _ARRAYS]
        stream = io.BytesIO()
        stream.write(json.dumps(plain).encode() + b"\n")
        for array in arrays:
            np.save(stream, np.ascontiguousarray(array), allow_pickle=False)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "AnswerKey":
        stream = io.BytesIO(data)
        plain = json.loads(stream.readline())
        return cls(**plain, **{name: np.load(stream, allow_pickle=False) for name in _ARRAYS})
