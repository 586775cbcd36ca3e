"""`botw`: Pandit et al.'s network, one per dimension."""

import random
from pathlib import Path

import numpy as np

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.arrays import Floats
from affectboard_scoring.problems import listed
from affectboard_scoring.splits import TRAIN, VALIDATION

from ..catalogue import Options
from ..model import Model, Tensors, prefixed
from ..recipe import Fit, Settings, choose
from ..training import Seed, Trainer
from ..workspace import Workspace
from .bag_recipe import BagRecipe, model_features
from .explanation import write_explanation
from .learner import OPTIMISERS, BagLearner
from .network import Network
from .timeline import Timeline

_WIDTHS = [2**power for power in range(3, 9)]
_ADAGRAD_BOOST = 10  # its steps shrink as it goes, so it starts with larger ones


class Botw(BagRecipe):
    defaults = {
        "seeds": 5,
        "epochs": 50,
        "patience": 10,
        "search": False,
        "search_trials": 16,
        "hidden": [256, 64, 16],
        "optimiser": "adam",
        "rate": 1e-3,
        "batch": 2048,
        "first_dropout": 0.25,
        "dropout": 0.1,
        "l2": 1e-2,
        "zero_rows": 0.5,
        "noise_variance": 2.5e-6,
        "warm_up_epochs": 1,
    }
    short = {"seeds": 3, "epochs": 8, "search_trials": 4}
    packages = ("scipy",)

    def fit(self, trainer: Trainer) -> Fit:
        self._training, self._validation = self.features(TRAIN), self.features(VALIDATION)
        targets, count = self.task.targets, self.settings["seeds"]
        designs = _designs(self.settings) if self.settings["search"] else []
        trainer.learners = len(targets) * (count + len(designs))
        chosen: Settings = {"delay": self.delay, "vocabulary": len(self.vocabulary)}
        chosen["hidden"] = _shown(self.settings["hidden"])
        tensors: Tensors = {}
        all_seeds: list[Seed] = []
        networks, parameters = [], 0
        for place, target in enumerate(targets):
            judge, design = self.task.judge.of_target(place), Settings()
            if designs:
                trials = [self._train(trainer, place, 1, tried, _described(tried)) for tried in designs]
                design = designs[trials.index(judge.best(trials, lambda trial: trial.validation))]
                chosen[f"design for {target}"] = _described(design)
                all_seeds += trials
            seeds = [self._train(trainer, place, seed, design, f"seed {seed}") for seed in range(1, count + 1)]
            parameters += sum(value.numel() for value in choose(seeds, judge).weights.values())
            all_seeds += seeds
            kept = sorted((seed for seed in seeds if seed.weights), key=lambda seed: not seed.chosen)
            for number, seed in enumerate(kept):
                tensors |= prefixed(f"{place}/{number}", seed.weights)
            networks.append(len(kept))
        model = self.bag_model(tensors, networks=networks)
        return Fit(model, self.predictions(model), all_seeds, parameters, chosen, self.notes())

    def _train(self, trainer: Trainer, place: int, seed: int, design: Settings, name: str) -> Seed:
        judge, settings = self.task.judge.of_target(place), self.settings | design
        training = self._training, self.task.training[place]
        learner = BagLearner(training, (self._validation, judge), settings, seed, self.device)
        names = [f"{self.task.targets[place]}, {name}"]
        return trainer.train(learner, names, judge, settings["epochs"], settings["patience"])[0]

    def explain(self, model: Model, out: Path) -> bool:
        if (model.details["targets"], model.details["step"]) != (self.task.targets, self.task.definition.step):
            cause = f"These weights predict {listed(model.details['targets'])} every {model.details['step']:g} s"
            raise Refusal(Problem("other_track", cause, "Name the track that they were trained on."))
        write_explanation(model, networks_of(model), self.timelines[VALIDATION], self.task, self.workspace, out)
        return True

    @classmethod
    def predict_timeline(cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace) -> Floats:
        features = model_features(model, timeline)
        return np.stack([networks[0].outputs(features).double().numpy() for networks in networks_of(model)])


def networks_of(model: Model) -> list[list[Network]]:
    """For each dimension, every seed's network. The chosen one is first."""
    return [
        [Network.from_tensors(model.part(f"{place}/{number}")) for number in range(count)]
        for place, count in enumerate(model.details["networks"])
    ]


def _designs(settings: Settings) -> list[Settings]:
    """The default design, and a fixed draw from the paper's space that pairs every depth with every optimiser."""
    draw, names = random.Random(0), list(OPTIMISERS)
    designs = [{name: settings[name] for name in ("hidden", "optimiser", "rate")}]
    for trial in range(settings["search_trials"]):
        optimiser = names[(trial + trial // 4) % len(names)]
        rate = settings["rate"] * (_ADAGRAD_BOOST if optimiser == "adagrad" else 1)
        hidden = sorted(draw.choices(_WIDTHS, k=trial % 4), reverse=True)
        designs.append({"hidden": hidden, "optimiser": optimiser, "rate": rate})
    return designs


def _shown(hidden: list[int]) -> str:
    return "-".join(map(str, hidden)) or "none"


def _described(design: Settings) -> str:
    return f"hidden layers {_shown(design['hidden'])} with {design['optimiser']}"
