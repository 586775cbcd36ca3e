"""The mean or the commonest label. It reads no media, and loads no torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from affectboard_scoring import Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.programs.inputs import Inputs

from ...decisions import table_of
from ...model import Model
from ...options import Options
from ...outputs import FORMS, NUMBERS, SCORES, parts_of
from ...recipes.recipe import Fit, Recipe, names_of
from ...task import HELD_OUT
from ...training.seeds import Seed
from ...training.trainer import Trainer
from ...workspace import Workspace


class Chance(Recipe):
    uses_device = False

    def input_digest(self) -> str:
        return ""

    def fit(self, trainer: Trainer) -> Fit:
        task = self.task
        answer = [
            float(
                np.nanmean(labels) if FORMS.get(part.name) in (NUMBERS, SCORES) else _mode(labels)
            )
            for part, targets in parts_of(self.track.kind)
            for labels in task.training[targets]
        ]
        model = Model({}, self.columns() | {"answer": answer})
        predictions = {
            split: _repeated(model, int(task.frames[task.slices[split]].sum()))
            for split in task.predicted_splits
        }
        predictions[HELD_OUT] = _repeated(model, len(task.held_out))
        seed = Seed(self.system.name, task.judge.score(predictions[HELD_OUT]), chosen=True)
        return Fit(model, predictions, [seed], len(answer))

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        """One row for each file, which holds for all its frames."""
        return table_of(model, names_of(files), _repeated(model, len(files)))

    @classmethod
    def values_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Floats:
        return _repeated(model, inputs.manifest.rows)


def _mode(labels: Floats) -> float:
    values, counts = np.unique(labels[~np.isnan(labels)], return_counts=True)
    return float(values[counts.argmax()])


def _repeated(model: Model, rows: int) -> Floats:
    return np.repeat(np.array(model.details["answer"])[:, None], rows, axis=1)
