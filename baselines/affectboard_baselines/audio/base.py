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
from affectboard_scoring.arrays import Floats, Mask
from affectboard_scoring.files.writing import csv_text
from affectboard_scoring.splits import TRAIN

from ..catalogue import Options
from ..digests import digest
from ..model import Model, Tensors
from ..recipe import Recipe, names_of
from ..workspace import Workspace
from .clips import Clips
from .features import Features
from .objectives import OBJECTIVES, Objective

_LARGEST_DEVIATIONS = 1e3
_ROWS_AT_ONCE = 1024


class AudioRecipe(Recipe):
    @cached_property
    def clips(self) -> Clips:
        return Clips(self.track.challenge.media_files("audio"), self.workspace)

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
        rows = np.flatnonzero(self.usable()[self.task.slices[TRAIN]] & ~np.isnan(self.task.training).all(axis=0))
        if len(rows) < 2:
            cause = "Fewer than two training clips have both a label and audio that can be heard"
            raise Refusal(Problem("no_audio", cause, "Convert the audio to WAV, FLAC, MP3 or Ogg."))
        return torch.from_numpy(rows), self.objective.encode(self.task.training[:, rows])

    def model(self, tensors: Tensors, **details: Any) -> Model:
        id_column = self.track.challenge.items.id_column
        return Model(tensors, {"kind": self.task.kind, "objective": vars(self.objective), "id": id_column, **details})

    @classmethod
    def predict(
        cls, model: Model, files: Sequence[Path], options: Options, workspace: Workspace, track: Track | None
    ) -> str:
        clips, objective = Clips(files, workspace), objective_of(model)
        cells = objective.cells(cls.predict_clips(model, clips, options))
        ids = names_of(files)
        faults = [[clips.faults.get(place) for place in range(len(files))]] if clips.faults else []
        return csv_text([model.details["id"], *objective.targets, *["Fault"] * len(faults)], [ids, *cells, *faults])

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

    def export_features(self, dest: Path) -> bool:
        self.features.export(self.task.ids, dest)
        return True

    def standardised_features(self, rows: Tensor) -> tuple[Tensor, Tensors]:
        """All items' features, and the mean and scale that these rows gave."""
        features = torch.from_numpy(self.features.matrix()).nan_to_num_(torch.nan, torch.nan, torch.nan)
        parts = rows.split(_ROWS_AT_ONCE)
        known = sum((~features[part].isnan()).sum(0) for part in parts)
        mean = torch.stack([features[part].double().nansum(0) for part in parts]).sum(0) / known
        variance = torch.stack([(features[part] - mean).square().nansum(0) for part in parts]).sum(0) / known
        scale = torch.where(variance > 0, variance.rsqrt(), 0)
        scaler = {"mean": mean.float().nan_to_num(), "scale": scale.float()}
        return standardise(features, scaler).to(self.device), scaler


def standardise(features: Tensor, scaler: Tensors) -> Tensor:
    """In place. A missing value becomes the mean, and no feature that barely varied in training may explode."""
    features.sub_(scaler["mean"]).mul_(scaler["scale"]).nan_to_num_(0, 0, 0)
    return features.clamp_(-_LARGEST_DEVIATIONS, _LARGEST_DEVIATIONS)


def objective_of(model: Model) -> Objective:
    return OBJECTIVES[model.details["kind"]](**model.details["objective"])
