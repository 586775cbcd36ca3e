"""`pretrained-audio`: a frozen speech encoder, ridge regression on each of its layers, and a link."""

from collections.abc import Iterator
from functools import cached_property, partial

import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.splits import VALIDATION

from ..catalogue import Options
from ..devices import pick_device
from ..digests import digest
from ..encoders import encoder_of, encoder_signature
from ..model import Model, Tensors
from ..recipe import Fit, choose
from ..ridge import Ridges, apply_ridge, rescaling, ridge
from ..training import Seed, Trainer
from .base import FeatureRecipe, objective_of
from .clips import Clips
from .embeddings import Embeddings
from .links import LINKS, refitted
from .scaling import ROWS_AT_ONCE, scaler_of, standardise

_STRENGTHS = [2.0**power for power in range(-4, 7)]
_UNCHANGED = torch.tensor([[1.0], [0.0]])


class PretrainedAudio(FeatureRecipe):
    defaults = {"encoder": "openai/whisper-small"}
    revision = 4
    packages = ("transformers", "av", "soxr")

    @cached_property
    def features(self) -> Embeddings:
        return Embeddings(self.clips, self.settings["encoder"], lambda: self.device)

    def input_digest(self) -> str:
        return digest(self.clips.digests, self.features.encoder_digest)

    def fit(self, trainer: Trainer) -> Fit:
        task, (rows, wanted) = self.task, self.examples()
        signature = encoder_signature(self.settings["encoder"], self.workspace)
        features = torch.from_numpy(self.features.matrix())
        # Balancing the classes serves UAR and harms accuracy, so where it makes a difference both ways are tried.
        ways = (True, False) if len(self.objective.importance(wanted).unique()) > 1 else (False,)
        heads = [
            head for balanced in ways for head in self._heads(features, rows, wanted, balanced)
        ]
        score, model = task.judge.best(heads, lambda head: head[0])
        model.details["encoder"] = signature
        seeds = [choose([Seed("ridge", score)], task.judge)]
        predictions = {
            split: _predict(model, features[task.slices[split]]) for split in task.predicted_splits
        }
        return Fit(
            model, predictions, seeds, model.tensors["ridge"].numel(), model.details["chosen"]
        )

    def _heads(
        self, features: Tensor, rows: Tensor, wanted: Tensor, balanced: bool
    ) -> Iterator[tuple[float | None, Model]]:
        """Each with its validation score."""
        task, objective = self.task, self.objective
        held_out, labels = features[task.slices[VALIDATION]], objective.encode(task.validation)
        importance, weights = (
            objective.importance(y) if balanced else torch.ones(len(y)) for y in (wanted, labels)
        )
        scaler, ridges = self._mean_of_layers(features, rows, wanted, importance)
        # By squared error: a count of hits is too rough to tell neighbouring strengths apart.
        errors = (_outputs(held_out, scaler, ridges.solutions) - labels).square().nansum(2)
        best = int((errors * weights).nansum(1).argmin())
        for name in LINKS if objective.graded else ("linear", "softmax"):
            refit = partial(
                refitted,
                ridges.solutions[best],
                LINKS[name],
                ridges.left_out[best],
                wanted,
                importance,
            )
            solution = self.workspace.wait_for("Tuning", refit)
            outputs = _outputs(held_out, scaler, solution)
            chosen = {"strength": _STRENGTHS[best], "link": name} | (
                {"classes": "balanced"} if balanced else {}
            )
            lines = (
                rescaling(LINKS[name].curve(outputs), labels, fully) for fully in (True, False)
            )
            for line in lines if objective.graded else [_UNCHANGED]:
                model = self.model(scaler | {"ridge": solution, "line": line}, chosen=chosen)
                yield task.judge.score(_values(model, outputs)), model

    def _mean_of_layers(
        self, features: Tensor, rows: Tensor, wanted: Tensor, importance: Tensor
    ) -> tuple[Tensors, Ridges]:
        """One ridge for each layer, averaged. That does better than one for all, in a fraction of the memory."""
        layers, scalers, solutions = features.unbind(1), [], []
        left_out = torch.zeros(len(_STRENGTHS), *wanted.shape)
        for done, layer in enumerate(layers):
            self.workspace.report("Training", done, len(layers))
            scalers.append(scaler_of(layer, rows))
            found = ridge(
                standardise(layer[rows].float(), scalers[-1]), wanted, _STRENGTHS, importance
            )
            solutions.append(found.solutions / len(layers))
            left_out.add_(found.left_out, alpha=1 / len(layers))
        intercept = torch.stack([one[:, -1:] for one in solutions]).sum(0)
        scaler = {name: torch.cat([one[name] for one in scalers]) for name in scalers[0]}
        return scaler, Ridges(
            torch.cat([*(one[:, :-1] for one in solutions), intercept], 1), left_out
        )

    @classmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        encoder = encoder_of(model, options.encoder, clips.workspace)
        features = Embeddings(clips, encoder, lambda: pick_device(options.device)).matrix()
        return _predict(model, torch.from_numpy(features))


def _outputs(features: Tensor, scaler: Tensors, solutions: Tensor) -> Tensor:
    parts = features.flatten(1).split(ROWS_AT_ONCE)
    return torch.cat(
        [apply_ridge(solutions, standardise(part.float(), scaler)) for part in parts], -2
    )


def _predict(model: Model, features: Tensor) -> Floats:
    return _values(model, _outputs(features, model.tensors, model.tensors["ridge"]))


def _values(model: Model, outputs: Tensor) -> Floats:
    gain, offset = model.tensors["line"]
    objective, linked = (
        objective_of(model),
        LINKS[model.details["chosen"]["link"]].curve(outputs) * gain + offset,
    )
    return objective.values(linked.clamp(0, 1) if objective.graded else linked)
