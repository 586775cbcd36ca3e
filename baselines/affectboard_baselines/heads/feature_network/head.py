"""Fit the feature network to any matrix of features, and predict with it."""

import torch
from torch import Tensor

from ...model import Model, Tensors, prefixed
from ...outputs import Soft
from ...training.seeds import Seed, choose
from ...training.trainer import Trainer
from ..examples import Examples
from ..objectives import Objective
from ..scaling import scaler_of, standardise
from . import FeatureNetworkSettings
from .layers import outputs_of
from .learner import StackedSeeds


def fit_network(
    features: Tensor,
    examples: Examples,
    settings: FeatureNetworkSettings,
    trainer: Trainer,
    device: torch.device,
) -> tuple[Tensors, list[Seed], Tensor]:
    """The scaler with the best seed's weights, all seeds, and the standardised features.

    To spare memory, `features` is overwritten.
    """
    scaler = scaler_of(features, examples.rows)
    features = standardise(features, scaler).to(device)
    learner = StackedSeeds(
        features, examples.rows, examples.wanted, examples.validation, examples.objective, settings
    )
    names = [f"seed {seed + 1}" for seed in range(settings.seeds)]
    seeds = trainer.train(learner, names, examples.judge, settings.epochs, settings.patience)
    weights = choose(seeds, examples.judge).weights
    return scaler | prefixed("network", weights), seeds, features


def network_soft(model: Model, objective: Objective, standardised: Tensor) -> Soft:
    """The soft scores, as rows by outputs."""
    return objective.estimates(outputs_of(model.part("network"), standardised)).numpy(force=True)
