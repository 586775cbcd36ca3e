"""The shortest way to write a system: two methods on NumPy arrays. This loads no torch."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.contract.splits import TRAIN
from affectboard_scoring.programs.inputs import Inputs

from ..decisions import table_of
from ..model import Model
from ..options import Options
from ..task import HELD_OUT
from ..training.seeds import Seed
from ..workspace import Workspace
from .recipe import Fit, Recipe, files_for, names_of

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
        model = self._learned(np.arange(task.slices[TRAIN].stop))
        predictions = {
            split: self._values(model, self.files[task.slices[split]])
            for split in task.predicted_splits
        }
        # Without validation labels, a second model shows how it does on items that it has not seen.
        judged = model if task.has_validation else self._learned(task.learning)
        predictions[HELD_OUT] = self._values(judged, [self.files[row] for row in task.held_out])
        seed = Seed(self.system.name, task.judge.score(predictions[HELD_OUT]), chosen=True)
        return Fit(model, predictions, [seed], sum(map(np.size, model.arrays().values())))

    def _learned(self, rows: Ints) -> Model:
        weights = self.learn([self.files[row] for row in rows], self.task.labels[:, rows])
        return Model.of_arrays(weights, self.columns() | {"targets": self.task.targets})

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        return table_of(model, names_of(files), cls._values(model, files))

    @classmethod
    def values_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Floats:
        return cls._values(model, files_for(model, inputs))

    @classmethod
    def _values(cls, model: Model, files: Sequence[Path | None]) -> Floats:
        values = np.asarray(cls.apply(model.arrays(), files), np.float64)
        shape = (len(model.details["targets"]), len(files))
        if values.shape != shape or not np.isfinite(values).all():
            cause = f"{cls.__name__}.apply did not give finite numbers in the shape {shape}"
            raise Refusal(Problem("faulty_plugin", cause, "Give them as targets by items."))
        return values
