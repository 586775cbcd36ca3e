"""All that a system may know of a track's labels. The test labels are out of its reach."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.spec import MetricSpec
from affectboard_scoring.contract.splits import TEST, TRAIN, VALIDATION
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.scorer.scorer import Scorer

from .digests import digest

Candidate = TypeVar("Candidate")


@dataclass(frozen=True)
class Judge:
    """Scores validation predictions by the metric that ranks the track."""

    scorer: Scorer

    @property
    def key(self) -> AnswerKey:
        return self.scorer.key

    @property
    def metric(self) -> MetricSpec:
        return self.scorer.spec.ranking

    def score(self, values: Floats) -> float | None:
        if not np.isfinite(values).all():
            return None
        return self.scorer.report(np.asarray(values, np.float64)).score

    def correlation(self, values: Floats) -> float:
        """Pearson's, or 0 where that is undefined."""
        report = self.scorer.report(np.asarray(values, np.float64), with_free=True)
        return report.by_metric["pcc"] or 0.0

    def merit(self, score: float | None) -> float:
        """Higher is better, whatever the metric."""
        return -math.inf if score is None else self.metric.sign * score

    def best(
        self, candidates: Sequence[Candidate], score: Callable[[Candidate], float | None]
    ) -> Candidate:
        return max(candidates, key=lambda candidate: self.merit(score(candidate)))

    def of_target(self, place: int) -> "Judge":
        one = slice(place, place + 1)
        key = replace(self.key, targets=self.key.targets[one], values=self.key.values[one])
        return Judge(Scorer(self.scorer.spec, key))


class Task:
    def __init__(self, track: Track) -> None:
        labels, items = track.labels, track.items
        self.kind = track.kind.name
        self.step, self.label_range = labels.step, track.kind.label_range
        self.targets, self.classes = labels.targets, labels.classes
        self.ids: list[str] = items.ids.to_pylist()
        self.slices = items.slices
        self.frames, self.starts = labels.frames, labels.starts
        self.training = labels.of(
            items.slices[TRAIN]
        ).copy()  # targets by rows; NaN where there is no label
        self.judge = Judge(track.scorer(VALIDATION))
        self.predicted_splits = [
            split for split in (VALIDATION, TEST) if self.ids[self.slices[split]]
        ]
        if bare := [
            name
            for name, row in zip(self.targets, self.training, strict=True)
            if np.isnan(row).all()
        ]:
            raise Refusal(
                Problem(
                    "no_labels", f"No training item has a label for {listed(bare)}", "Add some."
                )
            )

    @property
    def validation(self) -> Floats:
        return self.judge.key.values

    def digest(self) -> str:
        apart = self.judge.scorer.kind.scores_items_apart
        rules = [self.kind, self.judge.metric.name, self.label_range, self.step, apart]
        ends = [part.stop for part in self.slices.values()]
        # One value for a missing label, whichever of NaN's bit patterns it had.
        labels = [
            np.nan_to_num(values + 0.0, nan=np.inf).tobytes()
            for values in (self.training, self.validation)
        ]
        layout = [self.ids, ends, self.frames.tolist(), self.starts.tolist()]
        return digest(rules, self.targets, self.classes, layout, *labels)
