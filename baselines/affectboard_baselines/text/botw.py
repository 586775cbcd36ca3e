"""`botw`: Pandit et al.'s network, one per dimension."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.splits import TRAIN, VALIDATION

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
        "l2_choices": [0.01, 0.1],
        "zero_rows": 0.5,
        "noise_variance": 2.5e-6,
        "warm_up_steps": 64,
    }
    short = {"seeds": 3, "epochs": 5, "batch": 512, "l2_choices": [0.01], "search_trials": 4}
    packages = ("scipy",)

    def fit(self, trainer: Trainer) -> Fit:
        self._training, self._validation = self.features(TRAIN), self.features(VALIDATION)
        settings, targets = self.settings, self.task.targets
        searched = _designs(settings) if settings["search"] else []
        trainer.learners = len(targets) * (
            len(settings["l2_choices"]) + len(searched) + settings["seeds"] - 1
        )
        chosen: Settings = {"delay": self.delay, "vocabulary": len(self.vocabulary)}
        tensors: Tensors = {}
        all_seeds: list[Seed] = []
        networks, parameters = [], 0
        for place, target in enumerate(targets):
            design, first, others = self._tune(trainer, place, searched)
            seeds = [
                first,
                *(
                    self._train(trainer, place, seed, design)
                    for seed in range(2, settings["seeds"] + 1)
                ),
            ]
            best = choose(seeds, self.task.judge.of_target(place))
            kept = [best, *(seed for seed in seeds if seed.weights and seed is not best)]
            for number, seed in enumerate(kept):
                tensors |= prefixed(f"{place}/{number}", seed.weights)
            networks.append(len(kept))
            chosen[f"design for {target}"] = _described(design)
            parameters += sum(value.numel() for value in best.weights.values())
            all_seeds += seeds + others
        model = self.bag_model(tensors, networks=networks)
        return Fit(model, self.predictions(model), all_seeds, parameters, chosen, self.notes())

    def _tune(
        self, trainer: Trainer, place: int, searched: list[Settings]
    ) -> tuple[Settings, Seed, list[Seed]]:
        """With the first seed: the L2, and then any searched designs. Returns the best, its run, and the other runs."""
        judge, trials = self.task.judge.of_target(place), list[tuple[Settings, Seed]]()
        design = self.settings
        for changes in ([{"l2": l2} for l2 in self.settings["l2_choices"]], searched):
            trials += [
                (design | change, self._train(trainer, place, 1, design | change))
                for change in changes
            ]
            design, best = judge.best(trials, lambda trial: trial[1].validation)
        others = [
            replace(seed, name=f"{seed.name}, {_described(tried)}")
            for tried, seed in trials
            if seed is not best
        ]
        return design, best, others

    def _train(self, trainer: Trainer, place: int, seed: int, design: Settings) -> Seed:
        judge, training = (
            self.task.judge.of_target(place),
            (self._training, self.task.training[place]),
        )
        learner = BagLearner(training, (self._validation, judge), design, seed, self.device)
        names = [f"{self.task.targets[place]}, seed {seed}"]
        return trainer.train(learner, names, judge, design["epochs"], design["patience"])[0]

    def explain(self, model: Model, out: Path) -> bool:
        if (model.details["targets"], model.details["step"]) != (
            self.task.targets,
            self.task.step,
        ):
            cause = f"These weights predict {listed(model.details['targets'])} every {model.details['step']:g} s"
            raise Refusal(
                Problem("other_track", cause, "Name the track that they were trained on.")
            )
        write_explanation(
            model, networks_of(model), self.timelines[VALIDATION], self.task, self.workspace, out
        )
        return True

    @classmethod
    def predict_timeline(
        cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace
    ) -> Floats:
        features = model_features(model, timeline)
        return np.stack(
            [networks[0].outputs(features).double().numpy() for networks in networks_of(model)]
        )


def networks_of(model: Model) -> list[list[Network]]:
    """For each dimension, every seed's network. The chosen one is first."""
    return [
        [Network.from_tensors(model.part(f"{place}/{number}")) for number in range(count)]
        for place, count in enumerate(model.details["networks"])
    ]


def _designs(settings: Settings) -> list[Settings]:
    """A fixed draw from the paper's space that pairs every depth with every optimiser."""
    draw, names = random.Random(0), list(OPTIMISERS)
    designs = []
    for trial in range(settings["search_trials"]):
        optimiser = names[(trial + trial // 4) % len(names)]
        rate = settings["rate"] * (_ADAGRAD_BOOST if optimiser == "adagrad" else 1)
        hidden = sorted(draw.choices(_WIDTHS, k=trial % 4), reverse=True)
        designs.append({"hidden": hidden, "optimiser": optimiser, "rate": rate})
    return designs


def _described(design: Settings) -> str:
    hidden = "-".join(map(str, design["hidden"])) or "none"
    return f"hidden layers {hidden}, L2 {design['l2']:g}, {design['optimiser']}"
