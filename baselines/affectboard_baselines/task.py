"""All that a system may know of a track. The test labels are out of its reach."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from affectboard_scoring import Predictions, Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats, Ints, Mask
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.spec import MetricSpec
from affectboard_scoring.contract.splits import TRAIN, UNLABELLED, VALIDATION
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.scorer.scorer import Scorer
from affectboard_scoring.tables.ids import UNKNOWN

from .digests import digest

Candidate = TypeVar("Candidate")


@dataclass(frozen=True)
class Judge:
    """Scores validation predictions by the metric that ranks the track."""

    scorer: Scorer

    @property
    def key(self) -> AnswerKey:
        """The validation labels."""
        return self.scorer.key

    @property
    def metric(self) -> MetricSpec:
        """The one that ranks the track."""
        return self.scorer.spec.ranking

    def score(self, values: Floats) -> float | None:
        """Of predictions as targets by rows. None if it is undefined."""
        if not np.isfinite(values).all():
            return None
        return self.scorer.score(np.asarray(values, np.float64))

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
        """The candidate with the best score, or the first of several."""
        return max(candidates, key=lambda candidate: self.merit(score(candidate)))

    def of_target(self, place: int) -> "Judge":
        """A judge of one target alone."""
        one = slice(place, place + 1)
        key = replace(self.key, targets=self.key.targets[one], values=self.key.values[one])
        return Judge(Scorer(self.scorer.spec, key))


class Task:
    """A track's items, in the order of their splits, and the labels to learn from."""

    def __init__(self, track: Track) -> None:
        labels, items = track.labels, track.items
        self.kind = track.kind.name
        self.step: float | None = track.kind.options.step
        self.label_range: tuple[float, float] | None = getattr(track.kind.options, "range", None)
        self.targets, self.classes = track.kind.targets, track.kind.classes
        self.ids: list[str] = items.ids.to_pylist()
        self.slices = items.slices
        self.frames, self.starts = labels.frames, labels.starts
        # Targets by rows; NaN where there is no label.
        self.training = labels.of(items.slices[TRAIN]).copy()
        self.judge = Judge(track.scorer(VALIDATION))
        self.predicted_splits = [
            split for split in track.splits if split not in (TRAIN, UNLABELLED)
        ]
        unlabelled = np.isnan(self.training).all(axis=1)
        if unlabelled.any():
            names = listed(self.targets[place] for place in np.flatnonzero(unlabelled))
            cause = f"No training item has a label for {names}"
            raise Refusal(Problem("no_labels", cause, "Add some."))

    @property
    def validation(self) -> Floats:
        """The validation labels, as targets by rows."""
        return self.judge.key.values

    def digest(self) -> str:
        """Changes with the items, the labels that a system sees, and how they are judged."""
        apart = self.judge.scorer.kind.scores_items_apart
        rules = [self.kind, self.judge.metric.name, self.label_range, self.step, apart]
        ends = [part.stop for split, part in self.slices.items() if split != UNLABELLED]
        # One value for a missing label, whichever of NaN's bit patterns it had.
        labels = [
            np.nan_to_num(values + 0.0, nan=np.inf).tobytes()
            for values in (self.training, self.validation)
        ]
        layout = [self.ids, ends, self.frames.tolist(), self.starts.tolist()]
        return digest(rules, self.targets, self.classes, layout, *labels)


def id_column(track: Track) -> str:
    """The name of the column that holds the items' ids."""
    return track.items.id_column


def media_folders(track: Track) -> Mapping[str, object]:
    """Where the track's media lie, by their names, such as "audio"."""
    return track.media


def media_files(track: Track, medium: str) -> list[Path | None]:
    """Each item's file, or None where it has none."""
    return track.media_files(medium)


def frames_of(track: Track, names: Sequence[str]) -> tuple[Mask, Ints, Floats]:
    """Which of these recordings the track has, and for those their frames and starting times."""
    places = track.items.index.locate(pa.array(names))
    known = places != UNKNOWN
    return known, track.labels.frames[places[known]], track.labels.starts[places[known]]


def predictions_csv(track: Track, split: str, values: Floats) -> str:
    """An ordinary prediction file, from values as targets by rows."""
    return Predictions(track.manifest(split), values).to_csv()
