"""All that a system may know of a track. The test labels are out of its reach."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from affectboard_scoring import Predictions, Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Column, Floats, Ints, Mask
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.spec import MetricSpec
from affectboard_scoring.contract.splits import TRAIN, UNLABELLED, VALIDATION
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.scorer.scorer import Scorer
from affectboard_scoring.tables.arrow import compute, from_texts, to_numpy
from affectboard_scoring.tables.ids import UNKNOWN

from .digests import digest
from .outputs import FORMS, Outputs, Soft, parts_of

Candidate = TypeVar("Candidate")
FOLDS = 5
HELD_OUT = "held out"  # beside the names of splits, for the predictions of `Task.held_out`


@dataclass(frozen=True)
class Judge:
    """Scores held-out predictions by the metric that ranks the track."""

    scorer: Scorer

    @property
    def key(self) -> AnswerKey:
        """The labels."""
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
    """A track's items, in the order of their splits, and the labels to learn from.

    A row is an item, or a frame of one. Training comes first, so its rows are the first of all.
    """

    def __init__(self, track: Track) -> None:
        self._track = track
        labels, items = track.labels, track.items
        self.kind = track.kind.name
        self.step: float | None = track.kind.options.step
        self.label_range: tuple[float, float] | None = getattr(track.kind.options, "range", None)
        self.targets, self.classes = track.kind.targets, track.kind.classes
        self.text_columns = track.data.text
        self.ids: list[str] = items.ids.to_pylist()
        self.slices = items.slices
        self.frames, self.starts, self.steps = labels.frames, labels.starts, labels.steps
        self._first_rows = np.concatenate([[0], self.frames.cumsum()])
        self.row_count = int(self._first_rows[-1])
        self.has_validation = gives_validation(track)
        # Targets by all rows; NaN where there is no label, or where participants get none.
        self.labels = np.full_like(labels.values, np.nan)
        for split in (TRAIN, VALIDATION) if self.has_validation else (TRAIN,):
            self.labels[:, self.rows(split)] = labels.values[:, self.rows(split)]
        self.training = self.labels[:, self.rows(TRAIN)]
        self.predicted_splits = [
            split for split in track.splits if split not in (TRAIN, UNLABELLED)
        ]
        unlabelled = np.isnan(self.training).all(axis=1)
        if unlabelled.any():
            names = listed(self.targets[place] for place in np.flatnonzero(unlabelled))
            cause = f"No training item has a label for {names}"
            raise Refusal(Problem("no_labels", cause, "Add some."))
        self.judge = (
            Judge(track.scorer(VALIDATION)) if self.has_validation else self.judge_of(self.held_out)
        )

    @property
    def validation(self) -> Floats:
        """The labels of `held_out`, as targets by rows."""
        return self.judge.key.values

    @cached_property
    def outputs(self) -> Outputs:
        """How labels become soft scores, and back."""
        return Outputs.of(self._track.kind, self.training)

    @property
    def has_outputs(self) -> bool:
        """A kind from another package has none."""
        return all(part.name in FORMS for part, _ in parts_of(self._track.kind))

    def rows(self, split: str) -> slice:
        """A split's places among all rows."""
        items = self.slices[split]
        return slice(int(self._first_rows[items.start]), int(self._first_rows[items.stop]))

    def rows_of(self, items: Ints | Sequence[int]) -> Ints:
        """The rows of these items, in order."""
        return np.flatnonzero(np.isin(self.item_of_row, items))

    @cached_property
    def item_of_row(self) -> Ints:
        """For all rows."""
        return np.repeat(np.arange(len(self.ids)), self.frames)

    @cached_property
    def labelled(self) -> Mask:
        """Which of all rows have a label that a system may see."""
        return np.asarray(~np.isnan(self.labels).all(axis=0))

    @cached_property
    def folds(self) -> Ints:
        """Each training row's fold. No speaker, and no recording, is in two if that can be had."""
        training = self.rows(TRAIN)
        items = self.item_of_row[training]
        groupings = [items, np.arange(len(items)) * FOLDS // len(items)]
        speakers = self._track.item_list.of(TRAIN).columns.get(self._track.data.group or "")
        if speakers is not None and not speakers.null_count:
            groupings.insert(0, to_numpy(compute.dictionary_encode(speakers).indices)[items])
        return dealt(groupings, self.labelled[training])

    @cached_property
    def held_out(self) -> Ints:
        """The rows that `judge` scores: validation, or without its labels a fold of training."""
        if self.has_validation:
            return np.arange(self.row_count)[self.rows(VALIDATION)]
        return np.flatnonzero(self.folds == 0)

    @cached_property
    def learning(self) -> Ints:
        """The training rows that have a label and are not held out."""
        labelled = self.labelled[self.rows(TRAIN)]
        return np.flatnonzero(labelled if self.has_validation else labelled & (self.folds != 0))

    @property
    def held_out_items(self) -> Ints:
        """Those of `held_out`."""
        return np.unique(self.item_of_row[self.held_out])

    def unseen(self, soft: Soft) -> Soft:
        """The scores of all rows, with NaN for the training rows that are not held out."""
        kept = soft.copy()
        kept[self.rows(TRAIN)] = np.nan
        kept[self.held_out] = soft[self.held_out]
        return kept

    def judge_of(self, rows: Ints) -> Judge:
        """For any rows of training and validation, in rising order."""
        items, frames = np.unique(self.item_of_row[rows], return_counts=True)
        spec = self._track.spec
        columns = {
            name for metric in spec.metrics for name in (metric.mean_by, metric.over) if name
        }
        key = AnswerKey(
            split=TRAIN,
            draws=TRAIN,
            targets=self.targets,
            classes=self.classes,
            resampled="items",
            group_names=from_texts([""]),  # a judge resamples nothing
            attributes={name: compute.take(self._column(name), items) for name in columns},
            values=self.labels[:, rows],
            frames=frames,
            groups=np.zeros(len(items), np.int64),
            chosen=np.ones(len(items), bool),
        )
        return Judge(Scorer(spec, key))

    def texts(self) -> list[str]:
        """Each item's text. Several columns are joined by line breaks."""
        columns = [self._column(name).to_pylist() for name in self.text_columns]
        return ["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]

    def _column(self, name: str) -> Column:
        """For all items; empty where it is unknown."""
        splits = map(self._track.item_list.of, self.slices)
        parts = [one.columns.get(name, pa.nulls(len(one.ids), pa.string())) for one in splits]
        return compute.fill_null(pa.concat_arrays(parts), "")

    def digest(self) -> str:
        """Changes with the items, the labels that a system sees, and how they are judged."""
        kind, metric = self.judge.scorer.kind, self.judge.metric
        apart = kind.scores_items_apart
        rules: list[object] = [self.kind, metric.name, self.label_range, self.step, apart]
        if metric.formula or getattr(kind.options, "ordered", False) or not self.has_validation:
            rules += [metric.formula, metric.uses, kind.settled_options(), self.folds.tolist()]
        ends = [part.stop for split, part in self.slices.items() if split != UNLABELLED]
        # One value for a missing label, whichever of NaN's bit patterns it had.
        labels = [
            np.nan_to_num(values + 0.0, nan=np.inf).tobytes()
            for values in (self.training, self.validation)
        ]
        layout = [self.ids, ends, self.frames.tolist(), self.starts.tolist()]
        return digest(rules, self.targets, self.classes, layout, *labels)


def dealt(groupings: Sequence[Ints], labelled: Mask) -> Ints:
    """Folds of like size for some rows, by the first way to group them that has two groups."""
    groups = next((one for one in groupings if np.ptp(one[labelled])), None)
    if groups is None:
        cause = "Only one training item has a label"
        raise Refusal(Problem("no_labels", cause, "Add more."))
    sizes = np.bincount(groups, weights=labelled)
    lots = np.random.RandomState(0).permutation(len(sizes))  # this generator never changes
    turns = np.lexsort((lots, -sizes)).argsort()
    return turns[groups] % FOLDS


def gives_validation(track: Track) -> bool:
    """Whether participants get validation labels."""
    if VALIDATION not in track.splits or track.item_list.splits.withholds(VALIDATION):
        return False
    return not np.isnan(track.labels_of(VALIDATION).values).all()


def id_column(track: Track) -> str:
    """The name of the column that holds the items' ids."""
    return track.items.id_column


def media_folders(track: Track) -> Mapping[str, object]:
    """Where the track's media lie, by their names, such as "audio"."""
    return track.media


def media_files(track: Track, medium: str) -> list[Path | None]:
    """Each item's file, or None where it has none."""
    return track.media_files(medium)


def frames_of(track: Track, names: Sequence[str]) -> tuple[Mask, Ints, Floats, Floats]:
    """Which of these recordings the track has, and for those their frames, starts and steps."""
    places, labels = track.items.index.locate(from_texts(names)), track.labels
    known = places != UNKNOWN
    own = places[known]
    return known, labels.frames[own], labels.starts[own], labels.steps[own]


def predictions_csv(track: Track, split: str, values: Floats) -> str:
    """An ordinary prediction file, from values as targets by rows."""
    return Predictions(track.manifest(split), values).to_csv()
