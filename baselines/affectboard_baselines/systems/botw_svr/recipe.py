"""One linear support vector regressor for each output, on bags of words."""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVR

from affectboard_scoring.contract.arrays import Floats

from ...features.bags import Sparse
from ...model import Model
from ...recipes.bags import BagRecipe, TextBags, TimedBags
from ...recipes.output_groups import Group, each_alone
from ...recipes.recipe import Fit
from ...training.seeds import Seed
from ...training.trainer import Trainer
from . import BotwSvrSettings


class Svr(BagRecipe):
    settings: BotwSvrSettings
    revision = 2
    packages = ("scikit-learn", "scipy")
    uses_device = False

    def fit(self, trainer: Trainer) -> Fit:
        groups, seeds, chosen, lines = each_alone(self.task), [], {}, []
        for done, group in enumerate(groups):
            best = trainer.once(partial(self._tune, group, done, len(groups)))
            seeds.append(Seed(group.name, best.details["score"], chosen=True))
            chosen[f"C for {group.name}"] = best.details["C"]
            lines.append(best.arrays()["lines"])
        tensors = Model.of_arrays({"lines": np.concatenate(lines)}, {}).tensors
        return self.finish_bags(tensors, seeds, sum(map(np.size, lines)), chosen)

    def _tune(self, group: Group, done: int, groups: int) -> Model:
        training = self.features[self.learning].astype(np.float64)
        validation, wanted = self.features[self.task.held_out], self.wanted[:, group.columns]
        powers = range(self.settings.lowest_c_power, 1, self.settings.c_power_step)
        candidates = []
        for number, power in enumerate(powers, done * len(powers)):
            self.workspace.report("Training", number, groups * len(powers))
            # One after another: liblinear's threads would share one random generator.
            lines = np.stack([self._line(training, labels, 2.0**power) for labels in wanted.T])
            score = group.judge.score(group.values(_estimates(lines, validation)))
            candidates.append((score, 2.0**power, lines))
        score, cost, lines = group.judge.best(candidates, lambda candidate: candidate[0])
        return Model.of_arrays({"lines": lines}, {"C": cost, "score": score})

    def _line(self, training: Sparse, labels: Floats, cost: float) -> Floats:
        """With LinearSVR's defaults, as AVEC has it: the absolute loss, up to 1,000 passes."""
        if not len(rows := np.flatnonzero(~np.isnan(labels))):
            return np.zeros(training.shape[1] + 1)
        svr = LinearSVR(C=cost, epsilon=self.settings.epsilon, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svr.fit(training[rows], labels[rows])
        return np.append(svr.coef_, svr.intercept_)

    @classmethod
    def distances(cls, model: Model, features: Sparse) -> Floats:
        return _estimates(model.arrays()["lines"], features)


class TimedSvr(Svr, TimedBags):
    pass


class TextSvr(Svr, TextBags):
    pass


def _estimates(lines: Floats, features: Sparse) -> Floats:
    return np.asarray(features @ lines[:, :-1].T + lines[:, -1])
