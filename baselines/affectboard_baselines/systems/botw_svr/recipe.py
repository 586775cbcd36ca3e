"""One linear support vector regressor for each dimension, on bags of words."""

from functools import partial

import numpy as np
import torch
from sklearn.svm import LinearSVR

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import TRAIN, VALIDATION

from ...features.bags import Sparse
from ...media.timeline import Timeline
from ...model import Model
from ...options import Options
from ...recipes.bags import BagRecipe, model_features
from ...recipes.recipe import Fit
from ...training.seeds import Seed, choose
from ...training.trainer import Trainer
from ...workspace import Workspace
from . import BotwSvrSettings


class BotwSvr(BagRecipe):
    settings: BotwSvrSettings
    packages = ("scikit-learn", "scipy")

    def fit(self, trainer: Trainer) -> Fit:
        task, training, validation = self.task, self.features(TRAIN), self.features(VALIDATION)
        tuned = [
            trainer.once(partial(self._tune, place, training, validation))
            for place in range(len(task.targets))
        ]
        seeds, chosen = [], {"delay": self.delay, "vocabulary": len(self.vocabulary)}
        for place, (target, best) in enumerate(zip(task.targets, tuned, strict=True)):
            seeds.append(choose([Seed(target, best.details["score"])], task.judge.of_target(place)))
            chosen[f"C for {target}"] = best.details["C"]
        lines = torch.stack([best.tensors["line"] for best in tuned])
        model = self.bag_model({"lines": lines})
        return Fit(model, self.predictions(model), seeds, lines.numel(), chosen, self.notes())

    def _tune(self, place: int, training: Sparse, validation: Sparse) -> Model:
        labels, judge = self.task.training[place], self.task.judge.of_target(place)
        rows = np.flatnonzero(~np.isnan(labels))
        training = training[rows].astype(np.float64)
        costs = [
            2.0**power
            for power in range(self.settings.lowest_c_power, 1, self.settings.c_power_step)
        ]

        def solve(cost: float) -> Floats:
            svr = LinearSVR(
                C=cost,
                epsilon=self.settings.epsilon,
                loss="squared_epsilon_insensitive",
                dual=False,
            )
            svr.fit(training, labels[rows])
            return np.append(svr.coef_, svr.intercept_)

        candidates: list[Model] = []
        for cost, line in zip(costs, self.workspace.map(solve, costs), strict=True):
            score = judge.score(_values(line[None], validation))
            candidates.append(Model({"line": torch.from_numpy(line)}, {"C": cost, "score": score}))
            self.workspace.report(
                "Training",
                place * len(costs) + len(candidates),
                len(self.task.targets) * len(costs),
            )
        return judge.best(candidates, lambda candidate: candidate.details["score"])

    @classmethod
    def predict_timeline(
        cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace
    ) -> Floats:
        return _values(model.tensors["lines"].numpy(), model_features(model, timeline))


def _values(lines: Floats, features: Sparse) -> Floats:
    return (features @ lines[:, :-1].T + lines[:, -1]).T
