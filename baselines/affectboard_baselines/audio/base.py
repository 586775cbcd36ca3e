"""What the audio systems share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats, Mask
from affectboard_scoring.contract.splits import TRAIN
from affectboard_scoring.tables.writing import csv_text

from ..catalogue import Options
from ..digests import digest
from ..model import Model, Tensors
from ..recipe import Recipe, names_of
from ..workspace import Workspace
from .clips import Clips
from .features import Features
from .objectives import OBJECTIVES, Objective


class AudioRecipe(Recipe):
    @cached_property
    def clips(self) -> Clips:
        return Clips(self.track.corpus.media_files("audio"), self.workspace)

    @cached_property
    def objective(self) -> Objective:
        return OBJECTIVES[self.task.kind].of(self.task)

    def input_digest(self) -> str:
        return digest(self.clips.digests)

    def audio_report(self) -> list[str]:
        return self.clips.report(self.task.ids)

    def usable(self) -> Mask:
        return self.clips.audible()

    def examples(self) -> tuple[Tensor, Tensor]:
        """The places of the clips to train on, and their encoded labels."""
        rows = np.flatnonzero(
            self.usable()[self.task.slices[TRAIN]] & ~np.isnan(self.task.training).all(axis=0)
        )
        if len(rows) < 2:
            cause = "Fewer than two training clips have both a label and audio that can be heard"
            raise Refusal(Problem("no_audio", cause), *self.clips.problems(self.task.ids))
        return torch.from_numpy(rows), self.objective.encode(self.task.training[:, rows])

    def model(self, tensors: Tensors, **details: Any) -> Model:
        id_column = self.track.corpus.items.id_column
        return Model(
            tensors,
            {"kind": self.task.kind, "objective": vars(self.objective), "id": id_column, **details},
        )

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        clips, objective = Clips(files, workspace), objective_of(model)
        cells = objective.cells(cls.predict_clips(model, clips, options))
        ids = names_of(files)
        faults = [[clips.faults.get(place) for place in range(len(files))]] if clips.faults else []
        return csv_text(
            [model.details["id"], *objective.targets, *["Fault"] * len(faults)],
            [ids, *cells, *faults],
        )

    @classmethod
    @abstractmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats: ...


class FeatureRecipe(AudioRecipe):
    """A system that first turns each clip into one vector."""

    @property
    @abstractmethod
    def features(self) -> Features: ...

    def missing_shards(self) -> list[str]:
        return self.features.missing()

    def extract(self, shards: Sequence[str]) -> None:
        self.features.extract(shards)

    def extraction_seconds(self) -> float:
        return sum(self.features.seconds.values())

    def export_features(self, dest: Path) -> bool:
        self.features.export(self.task.ids, dest)
        return True


def objective_of(model: Model) -> Objective:
    return OBJECTIVES[model.details["kind"]](**model.details["objective"])
