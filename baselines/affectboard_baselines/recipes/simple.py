"""The shortest way to write a system: two methods on NumPy arrays. This loads no torch."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import TRAIN, VALIDATION
from affectboard_scoring.kinds import make_kind
from affectboard_scoring.tables.writing import csv_text

from ..model import Model
from ..options import Options
from ..task import id_column
from ..training.seeds import Seed
from ..workspace import Workspace
from .recipe import Fit, Recipe, names_of

if TYPE_CHECKING:
    from ..training.trainer import Trainer

Arrays: TypeAlias = dict[str, NDArray[Any]]


class SimpleRecipe(Recipe):
    """For tracks with one row for each item. A class is given by its place in `task.classes`."""

    @abstractmethod
    def learn(self, files: Sequence[Path | None], labels: Floats) -> Arrays:
        """The weights, from the training items. `labels` is targets by items; NaN is no label."""

    @classmethod
    @abstractmethod
    def apply(cls, weights: Arrays, files: Sequence[Path | None]) -> Floats:
        """The predictions for these items, as targets by items."""

    def fit(self, trainer: "Trainer") -> Fit:
        task = self.task
        weights = self.learn(self.files[task.slices[TRAIN]], task.training)
        details = {
            "id": id_column(self.track),
            "kind": task.kind,
            "options": self.track.spec.options,
            "targets": task.targets,
            "classes": task.classes,
        }
        model = Model.of_arrays(weights, details)
        predictions = {
            split: self._values(model, self.files[task.slices[split]])
            for split in task.predicted_splits
        }
        seed = Seed(self.system.name, task.judge.score(predictions[VALIDATION]), chosen=True)
        return Fit(model, predictions, [seed], sum(map(np.size, weights.values())))

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        known = model.details
        kind = make_kind(known["kind"], known["options"], known["targets"], known["classes"])
        columns = kind.encode(cls._values(model, files), labels=False)
        return csv_text([known["id"], *columns], [names_of(files), *columns.values()])

    @classmethod
    def _values(cls, model: Model, files: Sequence[Path | None]) -> Floats:
        values = np.asarray(cls.apply(model.arrays(), files), np.float64)
        shape = (len(model.details["targets"]), len(files))
        if values.shape != shape or not np.isfinite(values).all():
            cause = f"{cls.__name__}.apply did not give finite numbers in the shape {shape}"
            raise Refusal(Problem("faulty_plugin", cause, "Give them as targets by items."))
        return values
