"""Run an encoder's lower layers once, and train the upper ones on what they give."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor

from affectboard_scoring.contract.splits import TRAIN

from ...devices import pick_device
from ...features.encoders import encoder_of
from ...heads.examples import Examples
from ...heads.objectives import Objective, objective_details, objective_for, objective_of
from ...model import Model
from ...options import Options
from ...outputs import Outputs, Soft
from ...recipes.encoded import EncoderRecipe
from ...recipes.recipe import Fit
from ...recipes.texts import TextRecipe
from ...training.seeds import choose
from ...training.trainer import Trainer
from ...workspace import Workspace
from . import FinetunedTextSettings
from .learner import LayerLearner
from .network import UpperLayers, split_encoder

_RAREST = 1e-3


class FinetunedText(EncoderRecipe, TextRecipe):
    settings: FinetunedTextSettings

    def fit(self, trainer: Trainer) -> Fit:
        task, settings, objective = self.task, self.settings, objective_for(self.task.outputs)
        network, texts = split_encoder(
            settings.encoder,
            settings.layers,
            task.outputs.count,
            self.texts,
            self.device,
            self.workspace,
        )
        network.head.bias.detach().copy_(_chance(task.outputs))
        examples, seeds = Examples.of(task, objective, self.usable_rows()), []
        trainer.learners = settings.seeds
        for seed in range(1, settings.seeds + 1):
            learner = LayerLearner(deepcopy(network), texts, examples, settings, seed)
            seeds += trainer.train(learner, [f"seed {seed}"], task.judge, settings.epochs)
        weights = choose(seeds, task.judge).weights
        network.load_state_dict(weights)
        rows = sorted({*task.held_out.tolist(), *range(task.rows(TRAIN).stop, len(texts))})
        soft = torch.full((len(texts), task.outputs.count), torch.nan).numpy()
        soft[rows] = _scores(network, objective, [texts[row] for row in rows], self.workspace)
        model = self.model(weights, encoder=self.signature(), **objective_details(objective))
        parameters = sum(value.numel() for value in weights.values())
        return self.finish(model, soft, parameters=parameters, seeds=seeds, notes=self.notes())

    @classmethod
    def text_scores(
        cls, model: Model, texts: Sequence[str], options: Options, workspace: Workspace
    ) -> Soft:
        name = encoder_of(model, options.given.get("encoder"), workspace)
        sizes = model.details["settings"]["layers"], len(model.tensors["head.bias"])
        network, frozen = split_encoder(name, *sizes, texts, pick_device(options.device), workspace)
        network.load_state_dict(model.tensors)
        return _scores(network, objective_of(model), frozen, workspace)


def _chance(outputs: Outputs) -> Tensor:
    """The biases at which each output is its mean, so that no step is spent on learning that."""
    prior = torch.tensor(outputs.prior).clamp(_RAREST, 1 - _RAREST)
    exclusive = torch.tensor([block.exclusive for block in outputs.blocks for _ in block.names])
    return torch.where(exclusive, prior.log(), prior.logit())


def _scores(
    network: UpperLayers, objective: Objective, texts: Sequence[Tensor], workspace: Workspace
) -> Soft:
    outputs = network.outputs(texts, lambda done: workspace.report("Predicting", done, len(texts)))
    return objective.estimates(outputs).numpy()
