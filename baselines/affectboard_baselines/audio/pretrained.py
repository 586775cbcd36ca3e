"""`pretrained-audio`: a frozen speech encoder, ridge regression on each of its layers, and a link."""

from functools import cached_property, partial

import torch
from torch import Tensor

from affectboard_scoring.arrays import Floats
from affectboard_scoring.splits import VALIDATION

from ..catalogue import Options
from ..devices import pick_device
from ..digests import digest
from ..encoders import require_width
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
    revision = 3
    packages = ("transformers", "soundfile", "soxr")

    @cached_property
    def features(self) -> Embeddings:
        return Embeddings(self.clips, self.settings["encoder"], lambda: self.device)

    def input_digest(self) -> str:
        return digest(self.clips.digests, self.features.encoder_digest)

    def fit(self, trainer: Trainer) -> Fit:
        task, objective = self.task, self.objective
        rows, wanted = self.examples()
        features = torch.from_numpy(self.features.matrix())
        scaler, ridges = self._mean_of_layers(features, rows, wanted)
        held_out, labels = features[task.slices[VALIDATION]], objective.encode(task.validation)
        # By squared error: a count of hits is too rough to tell neighbouring strengths apart.
        errors = (_outputs(held_out, scaler, ridges.solutions) - labels).square().nansum(2)
        best = int((errors * objective.importance(labels)).nansum(1).argmin())
        candidates: list[tuple[float | None, Model]] = []
        for name in LINKS if objective.graded else ["softmax"]:
            given = ridges.solutions[best], LINKS[name], ridges.left_out[best], wanted, objective.importance(wanted)
            solution = self.workspace.wait_for("Tuning", partial(refitted, *given))
            outputs = _outputs(held_out, scaler, solution)
            lines = [rescaling(LINKS[name].curve(outputs), labels, fully) for fully in (True, False)]
            for line in lines if objective.graded else [_UNCHANGED]:
                model = self.model(scaler | {"ridge": solution, "line": line}, link=name)
                candidates.append((task.judge.score(_values(model, outputs)), model))
        score, model = task.judge.best(candidates, lambda candidate: candidate[0])
        seeds = [choose([Seed("ridge", score)], task.judge)]
        predictions = {split: _predict(model, features[task.slices[split]]) for split in task.predicted_splits}
        chosen = {"strength": _STRENGTHS[best], "link": model.details["link"]}
        return Fit(model, predictions, seeds, model.tensors["ridge"].numel(), chosen)

    def _mean_of_layers(self, features: Tensor, rows: Tensor, wanted: Tensor) -> tuple[Tensors, Ridges]:
        """One ridge for each layer, averaged. That does better than one for all, in a fraction of the memory."""
        scalers, parts = [], []
        for done, layer in enumerate(features.unbind(1)):
            self.workspace.report("Training", done, features.shape[1])
            scalers.append(scaler_of(layer, rows))
            training = standardise(layer[rows].float(), scalers[-1])
            parts.append(ridge(training, wanted, _STRENGTHS, self.objective.importance(wanted)))
        solutions, left_out = (torch.stack(stack, 1) / len(parts) for stack in zip(*parts, strict=True))
        joined = torch.cat([solutions[:, :, :-1].flatten(1, 2), solutions[:, :, -1:].sum(1)], 1)
        scaler = {name: torch.cat([one[name] for one in scalers]) for name in scalers[0]}
        return scaler, Ridges(joined, left_out.sum(1))

    @classmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        encoder = options.encoder or model.details["settings"]["encoder"]
        features = torch.from_numpy(Embeddings(clips, encoder, lambda: pick_device(options.device)).matrix())
        require_width(encoder, features[0].numel(), len(model.tensors["mean"]))
        return _predict(model, features)


def _outputs(features: Tensor, scaler: Tensors, solutions: Tensor) -> Tensor:
    parts = features.flatten(1).split(ROWS_AT_ONCE)
    return torch.cat([apply_ridge(solutions, standardise(part.float(), scaler)) for part in parts], -2)


def _predict(model: Model, features: Tensor) -> Floats:
    return _values(model, _outputs(features, model.tensors, model.tensors["ridge"]))


def _values(model: Model, outputs: Tensor) -> Floats:
    gain, offset = model.tensors["line"]
    return objective_of(model).values((LINKS[model.details["link"]].curve(outputs) * gain + offset).clamp(0, 1))
