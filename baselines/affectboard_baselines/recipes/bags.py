"""What the two bag-of-words systems share: the vocabulary, and the raters' delay."""

from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.splits import TRAIN, VALIDATION

from ..features.bags import Sparse, bags, vocabulary_of
from ..media.timeline import Timeline
from ..model import Model, Tensors
from .transcripts import TranscriptRecipe

_DELAYS = [0.5 * number for number in range(13)]
_PROBE_SECONDS = 0.5
_PROBE_ITERATIONS = 10  # stopping early is the probe's regularisation


class BagRecipe(TranscriptRecipe):
    @cached_property
    def vocabulary(self) -> list[str]:
        """The words that are counted."""
        vocabulary = vocabulary_of(self.timelines[TRAIN])
        if not vocabulary:
            cause = "No word is said twice in the training transcripts"
            raise Refusal(Problem("no_words", cause, "Add more."))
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
        training = bags(self.timelines[TRAIN], self.vocabulary, delay)
        validation = bags(self.timelines[VALIDATION], self.vocabulary, delay)
        stride = max(1, round(_PROBE_SECONDS / self.timelines[TRAIN].step))
        correlations = []
        for place, labels in enumerate(self.task.training):
            rows = np.flatnonzero(~np.isnan(labels))[::stride]
            centred = labels[rows] - labels[rows].mean()
            slopes = lsqr(training[rows], centred, iter_lim=_PROBE_ITERATIONS)[0]
            judge = self.task.judge.of_target(place)
            correlations.append(judge.correlation((validation @ slopes)[None]))
        return float(np.mean(correlations))

    def features(self, split: str) -> Sparse:
        """A split's bags of words, as frames by vocabulary."""
        return bags(self.timelines[split], self.vocabulary, self.delay)

    def bag_model(self, tensors: Tensors, **details: object) -> Model:
        """A model that also knows how to count the words of new transcripts."""
        return self.model(tensors, vocabulary=self.vocabulary, delay=self.delay, **details)

    def export_features(self, dest: Path) -> bool:
        """`scipy.sparse.load_npz` reads the matrix, and `numpy.load` the names beside it."""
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
    """Bags of words, counted as they were when the model was trained."""
    return bags(timeline, model.details["vocabulary"], model.details["delay"])
