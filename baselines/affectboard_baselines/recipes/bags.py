"""What the two bag-of-words systems share: the vocabulary, and on a timeline the raters' delay."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.linalg import lsqr

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.contract.splits import TRAIN, UNLABELLED

from ..decisions import outputs_of
from ..features.bags import Sparse, bags, text_bags, text_vocabulary, vocabulary_of
from ..media.timeline import Timeline
from ..model import Model, Tensors
from ..options import Options
from ..outputs import Soft
from ..training.seeds import Seed
from ..workspace import Workspace
from .output_groups import Scale, all_together, outputs_are_numbers
from .recipe import Fit, Recipe
from .texts import TextRecipe
from .transcripts import TranscriptRecipe

_DELAYS = [0.5 * number for number in range(13)]
_PROBE_SECONDS = 0.5
_PROBE_ITERATIONS = 10  # stopping early is the probe's regularisation


class BagRecipe(Recipe):
    """A system takes its rows from `TimedBags` or `TextBags`, and writes `fit` and `distances`."""

    @property
    @abstractmethod
    def vocabulary(self) -> list[str]:
        """The words that are counted."""

    @property
    @abstractmethod
    def features(self) -> Sparse:
        """All rows by the vocabulary."""

    @abstractmethod
    def model(self, tensors: Tensors, **details: Any) -> Model:
        """These tensors, with all that `predict` needs to know of the track."""

    @abstractmethod
    def notes(self) -> list[str]:
        """Lines on faulty inputs."""

    @abstractmethod
    def row_names(self) -> dict[str, Any]:
        """For the download of features: arrays that say what each row is."""

    @classmethod
    @abstractmethod
    def distances(cls, model: Model, features: Sparse) -> Floats:
        """The model's estimates, as rows by outputs; see `Scale`."""

    def timing(self) -> dict[str, Any]:
        """What was chosen for counting words in time."""
        return {}

    @cached_property
    def scale(self) -> Scale:
        """That of all outputs."""
        return Scale.of(self.task.outputs)

    @cached_property
    def learning(self) -> Ints:
        """The rows to train on. Ask after the inputs were read, which may leave items out."""
        return self.task.learning[self.usable_rows()[self.task.learning]]

    @cached_property
    def wanted(self) -> Floats:
        """For those rows, by outputs."""
        return self.scale.distances(self.task.labels[:, self.learning])

    def finish_bags(
        self,
        tensors: Tensors,
        seeds: list[Seed],
        parameters: int,
        chosen: dict[str, Any],
        **details: Any,
    ) -> Fit:
        """With a model that also knows how to count the words of new inputs."""
        details |= {"vocabulary": self.vocabulary, "neutral": self.scale.neutral.tolist()}
        task, model = self.task, self.model(tensors, **self.timing(), **details)
        distances = self.distances(model, self.features)
        scale = self.scale.calibrated(distances[task.held_out], task.validation)
        if scale.mixing is not None:
            model.tensors |= Model.of_arrays({"mixing": scale.mixing}, {}).tensors
        return self.finish(
            model,
            task.unseen(scale.soft(distances)),
            parameters=parameters,
            seeds=seeds,
            chosen=self.timing() | {"vocabulary": len(self.vocabulary)} | chosen,
            notes=self.notes(),
            faithful=outputs_are_numbers(task.outputs),
        )

    def export_features(self, dest: Path) -> bool:
        """`scipy.sparse.load_npz` reads the matrix, and `numpy.load` the names beside it."""
        end = self.task.rows(UNLABELLED).start
        matrix = self.features[:end]
        with dest.open("wb") as file:
            np.savez_compressed(
                file,
                format="csr",
                **{part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")},
                vocabulary=self.vocabulary,
                **self.timing(),
                **{name: values[:end] for name, values in self.row_names().items()},
            )
        return True


class TimedBags(TranscriptRecipe, BagRecipe):
    """A bag for each frame."""

    @cached_property
    def vocabulary(self) -> list[str]:
        return _some(vocabulary_of(self.timeline_of(TRAIN)))

    @cached_property
    def features(self) -> Sparse:
        return bags(self.timeline, self.vocabulary, self.delay)

    @cached_property
    def delay(self) -> float:
        """The one at which a quick linear probe correlates best with the validation labels."""
        merits: list[float] = []
        for delay in _DELAYS:
            self.workspace.report("Finding the raters' delay", len(merits), len(_DELAYS))
            merits.append(self._probe(delay))
        return _DELAYS[int(np.argmax(merits))]

    def _probe(self, delay: float) -> float:
        task, features = self.task, bags(self.timeline, self.vocabulary, delay)
        stride = max(1, round(_PROBE_SECONDS / self.timeline.step))
        slopes = np.zeros((len(self.vocabulary), task.outputs.count))
        for place, labels in enumerate(self.wanted.T):
            if len(rows := np.flatnonzero(~np.isnan(labels))[::stride]):
                training, centred = (
                    features[self.learning[rows]],
                    labels[rows] - labels[rows].mean(),
                )
                slopes[:, place] = lsqr(training, centred, iter_lim=_PROBE_ITERATIONS)[0]
        return all_together(task)[0].correlation(features[task.held_out] @ slopes)

    def timing(self) -> dict[str, Any]:
        return {"delay": self.delay}

    def row_names(self) -> dict[str, Any]:
        timeline = self.timeline
        return {"names": np.repeat(timeline.names, timeline.frames), "times": timeline.times()}

    @classmethod
    def timeline_scores(
        cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace
    ) -> Soft:
        features = bags(timeline, model.details["vocabulary"], model.details["delay"])
        return scale_of(model).soft(cls.distances(model, features))


class TextBags(TextRecipe, BagRecipe):
    """A bag for each text."""

    @cached_property
    def vocabulary(self) -> list[str]:
        return _some(text_vocabulary(self.texts[self.task.slices[TRAIN]]))

    @cached_property
    def features(self) -> Sparse:
        return text_bags(self.texts, self.vocabulary)

    def row_names(self) -> dict[str, Any]:
        return {"names": self.task.ids}

    @classmethod
    def text_scores(
        cls, model: Model, texts: Sequence[str], options: Options, workspace: Workspace
    ) -> Soft:
        features = text_bags(texts, model.details["vocabulary"])
        return scale_of(model).soft(cls.distances(model, features))


def scale_of(model: Model) -> Scale:
    """The one that it was trained on."""
    return Scale(
        outputs_of(model), np.array(model.details["neutral"]), model.arrays().get("mixing")
    )


def _some(vocabulary: list[str]) -> list[str]:
    if not vocabulary:
        raise Refusal(Problem("no_words", "No word occurs twice in training", "Add more."))
    return vocabulary
