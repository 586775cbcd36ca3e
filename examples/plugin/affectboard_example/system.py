"""A system that predicts the mean of the training labels for every item."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from affectboard_baselines.options import Settings, option
from affectboard_baselines.recipes.simple import Arrays, SimpleRecipe
from affectboard_baselines.system import System
from affectboard_scoring.contract.arrays import Floats


@dataclass(frozen=True)
class MeanSettings(Settings):
    median: bool = option(False, "Take the median in place of the mean.")


class TrainingMean(SimpleRecipe):
    settings: MeanSettings

    def learn(self, files: Sequence[Path | None], labels: Floats) -> Arrays:
        average = np.nanmedian if self.settings.median else np.nanmean
        return {"average": average(labels, axis=1, keepdims=True)}

    @classmethod
    def apply(cls, weights: Arrays, files: Sequence[Path | None]) -> Floats:
        return weights["average"].repeat(len(files), axis=1)


SYSTEM = System(
    name="training-mean",
    title="Training mean",
    recipe="Every item gets the mean of each target's training labels.",
    kinds=("regression", "percentage"),
    settings=MeanSettings,
    implementation=TrainingMean,
)
