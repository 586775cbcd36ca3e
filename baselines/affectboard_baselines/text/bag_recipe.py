"""What the two bag-of-words systems share: the vocabulary, and the raters' delay."""

from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.splits import TRAIN, VALIDATION

from ..model import Model, Tensors
from .bags import Sparse, bags, vocabulary_of
from .base import TextRecipe
from .timeline import Timeline

_DELAYS = [0.5 * number for number in range(13)]
_PROBE_SECONDS = 0.5
_PROBE_ITERATIONS = 10  # stopping early is the probe's regularisation


class BagRecipe(TextRecipe):
    @cached_property
    def vocabulary(self) -> list[str]:
        if not (vocabulary := vocabulary_of(self.timelines[TRAIN])):
            raise Refusal(
                Problem(
                    "no_words", "No word is said twice in the training transcripts", "Add more."
                )
            )
        return vocabulary

    @cached_property
    def delay(self) -> float:
        """The one at which a quick linear probe correlates best with the validation labels."""
        merits: list[float] = []
        for delay in _DELAYS:
            self.workspace.report("Finding the raters' delay", len(merits), len(_DELAYS))
            merits.append(self._probe(delay))
        return _DELAYS[int(np.argmax(merits))]

    def _probe(self, delay: float) -> float:
        training, validation = (
            bags(self.timelines[split], self.vocabulary, delay) for split in (TRAIN, VALIDATION)
        )
        stride = max(1, round(_PROBE_SECONDS / self.timelines[TRAIN].step))
        correlations = []
        for place, labels in enumerate(self.task.training):
            rows = np.flatnonzero(~np.isnan(labels))[::stride]
            slopes = lsqr(
                training[rows], labels[rows] - labels[rows].mean(), iter_lim=_PROBE_ITERATIONS
            )[0]
            correlations.append(
                self.task.judge.of_target(place).correlation((validation @ slopes)[None])
            )
        return float(np.mean(correlations))

    def features(self, split: str) -> Sparse:
        return bags(self.timelines[split], self.vocabulary, self.delay)

    def bag_model(self, tensors: Tensors, **details: object) -> Model:
        return self.model(tensors, vocabulary=self.vocabulary, delay=self.delay, **details)

    def export_features(self, dest: Path) -> bool:
        """`scipy.sparse.load_npz` reads the matrix, and `numpy.load` the names of its rows and columns."""
        timelines = self.timelines.values()
        matrix = sparse.vstack([self.features(split) for split in self.timelines], format="csr")
        with dest.open("wb") as file:
            np.savez_compressed(
                file,
                format="csr",
                **{part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")},
                vocabulary=self.vocabulary,
                delay=self.delay,
                names=np.concatenate(
                    [np.repeat(timeline.names, timeline.frames) for timeline in timelines]
                ),
                times=np.concatenate([timeline.times() for timeline in timelines]),
            )
        return True


def model_features(model: Model, timeline: Timeline) -> Sparse:
    return bags(timeline, model.details["vocabulary"], model.details["delay"])
