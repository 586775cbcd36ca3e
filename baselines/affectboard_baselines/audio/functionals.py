"""`compare` and `egemaps`: openSMILE functionals and a small network."""

from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats, Mask
from affectboard_scoring.contract.problems import EXAMPLES, counted
from affectboard_scoring.contract.splits import VALIDATION

from ..catalogue import Options
from ..digests import digest
from ..model import Model, prefixed
from ..recipe import Fit, choose
from ..training import Trainer
from .base import FeatureRecipe, objective_of
from .clips import Clips
from .features import Features
from .scaling import scaler_of, standardise
from .shards import ShardedFiles
from .smile import Functionals, GivenFunctionals
from .stacked import StackedSeeds, outputs_of


class FunctionalsRecipe(FeatureRecipe):
    feature_set: ClassVar[str]
    given: ClassVar[str]  # the media folder of ready-made features, which is preferred to the audio
    defaults = {
        "seeds": 5,
        "epochs": 25,
        "patience": 5,
        "batch": 8,
        "rate": 1e-3,
        "weight_decay": 1e-4,
    }
    short = {"seeds": 2, "epochs": 12}
    packages = ("opensmile", "av", "soxr")

    @property
    def ready_made(self) -> bool:
        return self.given in self.track.corpus.media

    @cached_property
    def features(self) -> Features:
        if not self.ready_made:
            return Functionals(self.clips, self.feature_set)
        files = self.track.corpus.media_files(self.given)
        if lacking := [
            name for name, file in zip(self.task.ids, files, strict=True) if file is None
        ]:
            cause = f"{self.track.corpus.media[self.given]} has no file for {counted(len(lacking), 'item', 'items')}"
            raise Refusal(
                Problem("missing_file", cause, "Add them.", lacking[:EXAMPLES], len(lacking))
            )
        return GivenFunctionals(ShardedFiles(files, self.workspace), self.feature_set)

    def input_digest(self) -> str:
        return digest(self.features.source.digests)

    def audio_report(self) -> list[str]:
        return [] if self.ready_made else super().audio_report()

    def usable(self) -> Mask:
        return np.ones(len(self.task.ids), bool) if self.ready_made else super().usable()

    def fit(self, trainer: Trainer) -> Fit:
        task, settings = self.task, self.settings
        rows, wanted = self.examples()
        features = torch.from_numpy(self.features.matrix())
        scaler = scaler_of(features, rows)
        features = standardise(features, scaler).to(self.device)
        learner = StackedSeeds(
            features, rows, wanted, task.slices[VALIDATION], self.objective, settings
        )
        names = [f"seed {seed + 1}" for seed in range(settings["seeds"])]
        seeds = trainer.train(learner, names, task.judge, settings["epochs"], settings["patience"])
        weights = choose(seeds, task.judge).weights
        model = self.model(scaler | prefixed("network", weights))
        predictions = {
            split: _values(model, features[task.slices[split]]) for split in task.predicted_splits
        }
        notes = ["The features are the corpus's own files."] * self.ready_made
        return Fit(
            model, predictions, seeds, sum(value.numel() for value in weights.values()), notes=notes
        )

    @classmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        features = torch.from_numpy(Functionals(clips, cls.feature_set).matrix())
        return _values(model, standardise(features, model.tensors))


class Compare(FunctionalsRecipe):
    feature_set, given = "ComParE_2016", "features-ComParE"


class Egemaps(FunctionalsRecipe):
    feature_set, given = "eGeMAPSv02", "features-eGeMAPS"


def _values(model: Model, features: Tensor) -> Floats:
    return objective_of(model).decode(outputs_of(model.part("network"), features))
