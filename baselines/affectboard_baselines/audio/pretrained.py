"""`pretrained-audio`: a frozen speech encoder and a ridge head."""

from collections.abc import Callable
from functools import cached_property, partial

import torch
from torch import Tensor

from affectboard_scoring.arrays import Floats
from affectboard_scoring.splits import VALIDATION

from ..catalogue import Options
from ..devices import pick_device
from ..digests import digest
from ..encoders import require_width
from ..model import Model
from ..recipe import Fit, choose
from ..ridge import apply_ridge, rescaling, ridge
from ..training import Seed, Trainer
from .base import FeatureRecipe, objective_of, standardise
from .clips import Clips
from .embeddings import Embeddings

_STRENGTHS = [2.0**power for power in range(-4, 7)]


def _softmax(sharpness: int, estimates: Tensor) -> Tensor:
    return (sharpness * estimates).softmax(1)


def _sigmoid(sharpness: int, estimates: Tensor) -> Tensor:
    return (sharpness * (estimates - 0.5)).sigmoid()


# Ratings pile up at the ends of their scale, and may exclude one another; a straight line can do neither.
_LINKS: dict[str, Callable[[Tensor], Tensor]] = {"linear": lambda estimates: estimates}
_LINKS |= {f"sigmoid {sharpness}": partial(_sigmoid, sharpness) for sharpness in (3, 6, 9)}
_LINKS |= {f"softmax {sharpness}": partial(_softmax, sharpness) for sharpness in (2, 4, 6, 8, 12)}


class PretrainedAudio(FeatureRecipe):
    defaults = {"encoder": "openai/whisper-small"}
    revision = 2
    packages = ("transformers", "soundfile", "soxr")

    @cached_property
    def features(self) -> Embeddings:
        return Embeddings(self.clips, self.settings["encoder"], lambda: self.device)

    def input_digest(self) -> str:
        return digest(self.clips.digests, self.features.encoder_digest)

    def fit(self, trainer: Trainer) -> Fit:
        task, objective = self.task, self.objective
        rows, wanted = self.examples()
        features, scaler = self.standardised_features(rows)
        features = features.cpu()
        solve = partial(ridge, features[rows], wanted, _STRENGTHS, objective.importance(wanted))
        solutions = self.workspace.wait_for("Training", solve)
        held_out, labels = features[task.slices[VALIDATION]], objective.encode(task.validation)
        candidates: list[tuple[float | None, Model]] = []
        for done, (strength, solution) in enumerate(zip(_STRENGTHS, solutions, strict=True)):
            self.workspace.report("Tuning", done, len(_STRENGTHS))
            estimates = apply_ridge(solution, held_out)
            heads = [("linear", torch.tensor([[1.0], [0.0]]))]
            if objective.graded:
                heads += [
                    (name, rescaling(link(estimates), labels, fully))
                    for name, link in _LINKS.items()
                    for fully in (True, False)
                ]
            for name, line in heads:
                model = self.model(scaler | {"ridge": solution, "line": line}, strength=strength, link=name)
                candidates.append((task.judge.score(_values(model, estimates)), model))
        score, model = task.judge.best(candidates, lambda candidate: candidate[0])
        seeds = [choose([Seed("ridge", score)], task.judge)]
        predictions = {
            split: _values(model, apply_ridge(model.tensors["ridge"], features[task.slices[split]]))
            for split in task.predicted_splits
        }
        chosen = {name: model.details[name] for name in ("strength", "link")}
        return Fit(model, predictions, seeds, solutions[0].numel(), chosen)

    @classmethod
    def predict_clips(cls, model: Model, clips: Clips, options: Options) -> Floats:
        encoder = options.encoder or model.details["settings"]["encoder"]
        features = torch.from_numpy(Embeddings(clips, encoder, lambda: pick_device(options.device)).matrix())
        require_width(encoder, features.shape[1], len(model.tensors["mean"]))
        return _values(model, apply_ridge(model.tensors["ridge"], standardise(features, model.tensors)))


def _values(model: Model, estimates: Tensor) -> Floats:
    gain, offset = model.tensors["line"]
    objective, linked = objective_of(model), _LINKS[model.details["link"]](estimates) * gain + offset
    return objective.values(linked.clamp(0, 1) if objective.graded else linked)
