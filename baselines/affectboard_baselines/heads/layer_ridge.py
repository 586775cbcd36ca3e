"""Ridge regression on each layer of an encoder's features, averaged, and a link on top."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats

from ..model import Tensors
from ..outputs import Soft
from ..workspace import Workspace
from .calibration import Calibration, calibration_of
from .examples import Examples
from .links import LINKS, refitted
from .objectives import Mixed, Objective
from .ridge import Ridges, apply_ridge, rescaling, ridge
from .scaling import ROWS_AT_ONCE, scaler_of, standardise

_STRENGTHS = [2.0**power for power in range(-4, 7)]
_UNCHANGED = torch.tensor([[1.0], [0.0]])


@dataclass
class LayerRidge:
    """A fitted one, which predicts from every layer's features."""

    tensors: Tensors  # the scaler, the "ridge" solution, and the "line" that rescales its estimates
    chosen: dict[str, Any]  # on validation
    objective: Objective

    def predict(self, features: Tensor) -> Floats:
        """Targets by rows, from rows by layers by features."""
        return self.values(_outputs(features, self.tensors, self.tensors["ridge"]))

    def soft(self, features: Tensor) -> Soft:
        """Rows by outputs, from rows by layers by features."""
        return self._estimates(_outputs(features, self.tensors, self.tensors["ridge"])).numpy()

    def values(self, outputs: Tensor) -> Floats:
        """Targets by rows, from the outputs of the ridge solution."""
        return self.objective.values(self._estimates(outputs))

    def _estimates(self, outputs: Tensor) -> Tensor:
        if isinstance(self.objective, Mixed):
            mixing, curved = (self.tensors[name].numpy() for name in ("mixing", "curved"))
            calibrated = Calibration(self.objective.outputs, mixing, curved)
            return torch.from_numpy(calibrated(outputs.numpy()))
        gain, offset = self.tensors["line"]
        linked = LINKS[self.chosen["link"]].curve(outputs) * gain + offset
        return linked.clamp(0, 1) if self.objective.graded else linked


def fit_layer_ridge(
    features: Tensor, examples: Examples, workspace: Workspace
) -> tuple[float | None, LayerRidge]:
    """The best validation score, and the head that has it."""
    # Balancing the classes serves UAR and harms accuracy, so both ways are tried.
    uneven = len(examples.objective.importance(examples.wanted).unique()) > 1
    candidates = [
        candidate
        for balanced in ((True, False) if uneven else (False,))
        for candidate in _candidates(features, examples, balanced, workspace)
    ]
    return examples.judge.best(candidates, lambda candidate: candidate[0])


def _candidates(
    features: Tensor, examples: Examples, balanced: bool, workspace: Workspace
) -> Iterator[tuple[float | None, LayerRidge]]:
    """A head for each link and each way of rescaling, with its validation score."""
    objective, wanted = examples.objective, examples.wanted
    held_out = features[examples.validation]
    labels = objective.encode(examples.judge.key.values)
    importance = objective.importance(wanted) if balanced else torch.ones(len(wanted))
    held_out_importance = objective.importance(labels) if balanced else torch.ones(len(labels))
    scaler, ridges = _mean_of_layers(features, examples, importance, workspace)
    # By squared error: a count of hits is too rough to tell neighbouring strengths apart.
    errors = (_outputs(held_out, scaler, ridges.solutions) - labels).square().nansum(2)
    best = int((errors * held_out_importance).nansum(1).argmin())
    if isinstance(objective, Mixed):
        # Each part needs a link of its own.
        found = calibration_of(ridges.left_out[best].numpy(), wanted.numpy(), objective.outputs)
        tensors = {"mixing": torch.tensor(found.mixing), "curved": torch.tensor(found.curved)}
        tensors |= scaler | {"ridge": ridges.solutions[best]}
        head = LayerRidge(tensors, {"strength": _STRENGTHS[best]}, objective)
        yield examples.judge.score(head.predict(held_out)), head
        return
    for name in LINKS if objective.graded else ("linear", "softmax"):
        link = LINKS[name]
        refit = partial(
            refitted, ridges.solutions[best], link, ridges.left_out[best], wanted, importance
        )
        solution = workspace.wait_for("Tuning", refit)
        outputs = _outputs(held_out, scaler, solution)
        chosen: dict[str, Any] = {"strength": _STRENGTHS[best], "link": name}
        if balanced:
            chosen["classes"] = "balanced"
        lines = [_UNCHANGED]
        if objective.graded:
            lines = [rescaling(link.curve(outputs), labels, fully) for fully in (True, False)]
        for line in lines:
            head = LayerRidge(scaler | {"ridge": solution, "line": line}, chosen, objective)
            yield examples.judge.score(head.values(outputs)), head


def _mean_of_layers(
    features: Tensor, examples: Examples, importance: Tensor, workspace: Workspace
) -> tuple[Tensors, Ridges]:
    """That does better than one ridge for all layers, in a fraction of the memory."""
    layers = features.unbind(1)
    scalers, solutions = [], []
    left_out = torch.zeros(len(_STRENGTHS), *examples.wanted.shape)
    for done, layer in enumerate(layers):
        workspace.report("Training", done, len(layers))
        scalers.append(scaler_of(layer, examples.rows))
        training = standardise(layer[examples.rows].float(), scalers[-1])
        found = ridge(training, examples.wanted, _STRENGTHS, importance)
        del training  # or two layers would be held at once
        solutions.append(found.solutions / len(layers))
        left_out.add_(found.left_out, alpha=1 / len(layers))
    slopes = [solution[:, :-1] for solution in solutions]
    intercept = torch.stack([solution[:, -1:] for solution in solutions]).sum(0)
    scaler = {name: torch.cat([one[name] for one in scalers]) for name in scalers[0]}
    return scaler, Ridges(torch.cat([*slopes, intercept], 1), left_out)


def _outputs(features: Tensor, scaler: Tensors, solutions: Tensor) -> Tensor:
    parts = features.flatten(1).split(ROWS_AT_ONCE)
    outputs = [apply_ridge(solutions, standardise(part.float(), scaler)) for part in parts]
    return torch.cat(outputs, -2)
