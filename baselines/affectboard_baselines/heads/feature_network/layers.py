"""The feature network's layers, for several seeds at once.

A batch of 8 is too small to keep a processor busy: a plain loop spends its time between
operations. So every tensor has the seeds as its first axis, and the layers' backward pass is
written out. It starts from the loss's gradient, so it serves any loss.
"""

from itertools import pairwise

import torch
from torch import Tensor

from ...devices import generator
from ...model import Tensors

HIDDEN = (128, 64, 32)
_NORMED_LAYERS = 2
_SLOPE = 0.01
_EPSILON = 1e-5
_aten = torch.ops.aten


def initial_weights(seed: int, inputs: int, outputs: int) -> Tensors:
    """Drawn as `nn.Linear` and `nn.LayerNorm` draw theirs."""
    random, weights = generator(seed), {}
    for layer, (before, after) in enumerate(pairwise((inputs, *HIDDEN, outputs))):
        for name, shape in (("weight", (after, before)), ("bias", (1, after))):
            bound = before**-0.5
            weights[f"{name}{layer}"] = torch.empty(shape).uniform_(-bound, bound, generator=random)
        if layer < _NORMED_LAYERS:
            weights |= {
                f"gain{layer}": torch.ones(1, after),
                f"shift{layer}": torch.zeros(1, after),
            }
    return weights


def forward(weights: Tensors, rows: Tensor, tape: list[Tensor] | None = None) -> Tensor:
    """Seeds by rows by outputs. `tape` receives what `backward` needs."""
    tape = [] if tape is None else tape
    for layer in range(len(HIDDEN) + 1):
        tape.append(rows)
        rows = torch.baddbmm(weights[f"bias{layer}"], rows, weights[f"weight{layer}"].mT)
        if layer < _NORMED_LAYERS:
            normed, mean, scale = torch.native_layer_norm(
                rows, rows.shape[-1:], None, None, _EPSILON
            )
            tape += [rows, mean, scale, normed]
            rows = torch.addcmul(weights[f"shift{layer}"], normed, weights[f"gain{layer}"])
        if layer < len(HIDDEN):
            rows = torch.nn.functional.leaky_relu_(rows, _SLOPE)
    return rows


def backward(weights: Tensors, gradient: Tensor, tape: list[Tensor], found: Tensors) -> None:
    """Fill `found`, given the loss's gradient at the outputs."""
    for layer in reversed(range(len(HIDDEN) + 1)):
        if layer < _NORMED_LAYERS:
            normed, scale, mean, summed = (tape.pop() for _ in range(4))
            torch.sum(gradient, 1, keepdim=True, out=found[f"shift{layer}"])
            torch.sum(gradient * normed, 1, keepdim=True, out=found[f"gain{layer}"])
            gradient, _, _ = _aten.native_layer_norm_backward.default(
                gradient.mul_(weights[f"gain{layer}"]),
                summed,
                summed.shape[-1:],
                mean,
                scale,
                None,
                None,
                [1, 0, 0],
            )
        rows = tape.pop()
        torch.sum(gradient, 1, keepdim=True, out=found[f"bias{layer}"])
        torch.bmm(gradient.mT, rows, out=found[f"weight{layer}"])
        if layer:
            gradient = _aten.leaky_relu_backward.default(
                gradient.bmm(weights[f"weight{layer}"]), rows, _SLOPE, True
            )


def outputs_of(weights: Tensors, rows: Tensor) -> Tensor:
    """Rows by outputs, for one seed's weights."""
    stack_of_one = {name: value[None].to(rows.device) for name, value in weights.items()}
    return forward(stack_of_one, rows[None])[0]
