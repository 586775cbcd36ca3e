"""Train Pandit et al.'s network, one for each dimension."""

import random
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.splits import TRAIN, VALIDATION

from ...media.timeline import Timeline
from ...model import Model, Tensors, prefixed
from ...options import Options
from ...recipes.bags import BagRecipe, model_features
from ...recipes.recipe import Fit
from ...training.seeds import Seed, choose
from ...training.trainer import Trainer
from ...workspace import Workspace
from . import BotwSettings, Optimiser
from .explanation import write_explanation
from .learner import BagLearner
from .network import Network

_WIDTHS = [2**power for power in range(3, 9)]
_ADAGRAD_BOOST = 10  # its steps shrink as it goes, so it starts with larger ones


class _Design(NamedTuple):
    settings: BotwSettings
    l2: float

    def __str__(self) -> str:
        hidden = "-".join(map(str, self.settings.hidden)) or "none"
        return f"hidden layers {hidden}, L2 {self.l2:g}, {self.settings.optimiser}"


class Botw(BagRecipe):
    settings: BotwSettings
    packages = ("scipy",)

    def fit(self, trainer: Trainer) -> Fit:
        self._training, self._validation = self.features(TRAIN), self.features(VALIDATION)
        settings, targets = self.settings, self.task.targets
        searched = _searched(settings) if settings.search else []
        runs_per_target = len(settings.l2_choices) + len(searched) + settings.seeds - 1
        trainer.learners = len(targets) * runs_per_target
        chosen: dict[str, Any] = {"delay": self.delay, "vocabulary": len(self.vocabulary)}
        tensors: Tensors = {}
        all_seeds: list[Seed] = []
        networks, parameters = [], 0
        for place, target in enumerate(targets):
            design, first, others = self._tune(trainer, place, searched)
            seeds = [first]
            for number in range(2, settings.seeds + 1):
                seeds.append(self._train(trainer, place, number, design))
            best = choose(seeds, self.task.judge.of_target(place))
            kept = [best, *(seed for seed in seeds if seed.weights and seed is not best)]
            for number, seed in enumerate(kept):
                tensors |= prefixed(f"{place}/{number}", seed.weights)
            networks.append(len(kept))
            chosen[f"design for {target}"] = str(design)
            parameters += sum(value.numel() for value in best.weights.values())
            all_seeds += seeds + others
        model = self.bag_model(tensors, networks=networks)
        return Fit(model, self.predictions(model), all_seeds, parameters, chosen, self.notes())

    def _tune(
        self, trainer: Trainer, place: int, searched: list[BotwSettings]
    ) -> tuple[_Design, Seed, list[Seed]]:
        """The best design for the first seed, its run, and the other runs. L2 is chosen first."""
        judge = self.task.judge.of_target(place)
        trials: list[tuple[_Design, Seed]] = []

        def best_after(designs: list[_Design]) -> tuple[_Design, Seed]:
            trials.extend((design, self._train(trainer, place, 1, design)) for design in designs)
            return judge.best(trials, lambda trial: trial[1].validation)

        design, best = best_after([_Design(self.settings, l2) for l2 in self.settings.l2_choices])
        design, best = best_after([_Design(settings, design.l2) for settings in searched])
        others = [
            replace(seed, name=f"{seed.name}, {tried}")
            for tried, seed in trials
            if seed is not best
        ]
        return design, best, others

    def _train(self, trainer: Trainer, place: int, seed: int, design: _Design) -> Seed:
        judge = self.task.judge.of_target(place)
        training = (self._training, self.task.training[place])
        validation = (self._validation, judge)
        learner = BagLearner(training, validation, design.settings, design.l2, seed, self.device)
        names = [f"{self.task.targets[place]}, seed {seed}"]
        return trainer.train(learner, names, judge, self.settings.epochs, self.settings.patience)[0]

    def explain(self, model: Model, out: Path) -> bool:
        targets, step = model.details["targets"], model.details["step"]
        if targets != self.task.targets or step != self.task.step:
            cause = f"These weights predict {listed(targets)} every {step:g} s"
            mend = "Name the track that they were trained on."
            raise Refusal(Problem("other_track", cause, mend))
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


def _searched(settings: BotwSettings) -> list[BotwSettings]:
    """A fixed draw from the paper's space that pairs every depth with every optimiser."""
    draw, names = random.Random(0), get_args(Optimiser)
    searched = []
    for trial in range(settings.search_trials):
        optimiser = names[(trial + trial // 4) % len(names)]
        rate = settings.rate * (_ADAGRAD_BOOST if optimiser == "adagrad" else 1)
        hidden = tuple(sorted(draw.choices(_WIDTHS, k=trial % 4), reverse=True))
        searched.append(replace(settings, hidden=hidden, optimiser=optimiser, rate=rate))
    return searched
