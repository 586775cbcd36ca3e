"""What the audio systems share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats, Mask
from affectboard_scoring.contract.splits import TRAIN, VALIDATION
from affectboard_scoring.tables.writing import csv_text

from ..digests import digest
from ..features.cached import Features
from ..heads.examples import Examples
from ..heads.objectives import OBJECTIVES, Objective
from ..media.clips import Clips
from ..model import Model, Tensors
from ..options import Options
from ..task import id_column, media_files
from ..workspace import Workspace
from .recipe import Recipe, names_of


class AudioRecipe(Recipe):
    """A system that gives one row for each clip."""

    @cached_property
    def clips(self) -> Clips:
        """Each item's audio."""
        return Clips(media_files(self.track, "audio"), self.workspace)

    @cached_property
    def objective(self) -> Objective:
        """How labels become outputs, and back."""
        return OBJECTIVES[self.task.kind].of(self.task)

    def input_digest(self) -> str:
        return digest(self.clips.digests)

    def audio_report(self) -> list[str]:
        return self.clips.report(self.task.ids)

    def usable(self) -> Mask:
        """Which items may be trained on."""
        return self.clips.audible()

    def examples(self) -> Examples:
        """The training clips that can be used and have a label."""
        task = self.task
        labelled = ~np.isnan(task.training).all(axis=0)
        rows = np.flatnonzero(self.usable()[task.slices[TRAIN]] & labelled)
        if len(rows) < 2:
            cause = "Fewer than two training clips have both a label and audio that can be heard"
            raise Refusal(Problem("no_audio", cause), *self.clips.problems(self.task.ids))
        wanted = self.objective.encode(task.training[:, rows])
        return Examples(
            torch.from_numpy(rows), wanted, self.objective, task.slices[VALIDATION], task.judge
        )

    def model(self, tensors: Tensors, **details: Any) -> Model:
        """These tensors, with all that `predict` needs to know of the track."""
        of_track = {
            "kind": self.task.kind,
            "objective": vars(self.objective),
            "id": id_column(self.track),
        }
        return Model(tensors, of_track | details)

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
        header = [model.details["id"], *objective.targets]
        columns = [names_of(files), *objective.cells(cls.predict_clips(model, clips, options))]
        if clips.faults:
            header.append("Fault")
            columns.append([clips.faults.get(place) for place in range(len(files))])
        return csv_text(header, columns)

    @classmethod
    @abstractmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        """The predictions for these clips, as targets by clips."""


class FeatureRecipe(AudioRecipe):
    """A system that first turns each clip into one vector."""

    @property
    @abstractmethod
    def features(self) -> Features:
        """How the vectors are made and cached."""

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
    """The objective that a model was trained with."""
    return OBJECTIVES[model.details["kind"]](**model.details["objective"])
