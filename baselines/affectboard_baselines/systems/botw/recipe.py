"""Train Pandit et al.'s network: on a timeline one for each dimension, and on texts one for all."""

import random
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

import torch

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import listed

from ...decisions import outputs_of
from ...features.bags import Sparse
from ...model import Model, Tensors, prefixed
from ...recipes.bags import BagRecipe, TextBags, TimedBags
from ...recipes.output_groups import Group, all_together, each_alone
from ...recipes.recipe import Fit
from ...recipes.transcripts import with_outputs
from ...training.seeds import Seed, choose
from ...training.trainer import Trainer
from . import BotwSettings, Optimiser
from .explanation import explain_recordings, explain_texts
from .learner import BagLearner
from .network import networks_of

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
    revision = 2
    packages = ("scipy",)

    @abstractmethod
    def groups(self) -> list[Group]:
        """Each has a network of its own."""

    def fit(self, trainer: Trainer) -> Fit:
        settings, groups = self.settings, self.groups()
        searched = _searched(settings) if settings.search else []
        runs_per_group = len(settings.l2_choices) + len(searched) + settings.seeds - 1
        trainer.learners = len(groups) * runs_per_group
        chosen: dict[str, Any] = {}
        tensors: Tensors = {}
        all_seeds: list[Seed] = []
        networks, parameters = [], 0
        for place, group in enumerate(groups):
            design, first, others = self._tune(trainer, group, searched)
            seeds = [first]
            for number in range(2, settings.seeds + 1):
                seeds.append(self._train(trainer, group, number, design))
            best = choose(seeds, group.judge)
            kept = [best, *(seed for seed in seeds if seed.weights and seed is not best)]
            for number, seed in enumerate(kept):
                tensors |= prefixed(f"{place}/{number}", seed.weights)
            networks.append(len(kept))
            chosen[f"design for {group.name}"] = str(design)
            parameters += sum(value.numel() for value in best.weights.values())
            all_seeds += seeds + others
        return self.finish_bags(tensors, all_seeds, parameters, chosen, networks=networks)

    def _tune(
        self, trainer: Trainer, group: Group, searched: list[BotwSettings]
    ) -> tuple[_Design, Seed, list[Seed]]:
        """The best design for the first seed, its run, and the other runs. L2 is chosen first."""
        trials: list[tuple[_Design, Seed]] = []

        def best_after(designs: list[_Design]) -> tuple[_Design, Seed]:
            trials.extend((design, self._train(trainer, group, 1, design)) for design in designs)
            return group.judge.best(trials, lambda trial: trial[1].validation)

        design, best = best_after([_Design(self.settings, l2) for l2 in self.settings.l2_choices])
        design, best = best_after([_Design(settings, design.l2) for settings in searched])
        others = [
            replace(seed, name=f"{seed.name}, {tried}")
            for tried, seed in trials
            if seed is not best
        ]
        return design, best, others

    def _train(self, trainer: Trainer, group: Group, seed: int, design: _Design) -> Seed:
        task, settings = self.task, design.settings
        training = (self.features[self.learning], self.wanted[:, group.columns])
        validation = (self.features[task.held_out], group)
        learner = BagLearner(training, validation, settings, design.l2, seed, self.device)
        names = [f"{group.name}, seed {seed}"]
        return trainer.train(learner, names, group.judge, settings.epochs, settings.patience)[0]

    def require_own(self, model: Model, step: float | None) -> None:
        """Refuses weights from a track with other outputs or rows."""
        if step != self.task.step or outputs_of(model).names != self.task.outputs.names:
            rows = f"every {step:g} s" if step else "for whole texts"
            cause = f"These weights predict {listed(outputs_of(model).names)} {rows}"
            fix = "Name the track that they were trained on."
            raise Refusal(Problem("other_track", cause, fix))

    def explain(self, model: Model, out: Path) -> bool:
        step = model.details.get("step")
        model = with_outputs(model) if step else model
        self.require_own(model, step)
        self.write_explanation(model, out)
        return True

    @abstractmethod
    def write_explanation(self, model: Model, out: Path) -> None:
        """Of the held-out rows."""

    @classmethod
    def distances(cls, model: Model, features: Sparse) -> Floats:
        outputs = [seeds[0].outputs(features) for seeds in networks_of(model)]
        return torch.cat(outputs, 1).double().numpy()


class TimedBotw(Botw, TimedBags):
    def groups(self) -> list[Group]:
        return each_alone(self.task)

    def write_explanation(self, model: Model, out: Path) -> None:
        timeline = self.timeline.part(self.task.held_out_items)
        explain_recordings(model, timeline, self.task, self.workspace, out)


class TextBotw(Botw, TextBags):
    def groups(self) -> list[Group]:
        return all_together(self.task)

    def write_explanation(self, model: Model, out: Path) -> None:
        texts = [self.texts[place] for place in self.task.held_out]
        explain_texts(model, texts, self.task, self.workspace, out)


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
