"""How a kind of track turns labels into a network's targets, and its outputs back into values."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from affectboard_scoring.contract.arrays import Floats

from ..model import Model
from ..outputs import CLASSES, NUMBERS, Block, Outputs


@dataclass
class Objective(ABC):
    """What a network is trained to give. Autograd serves a subclass that has no `gradient`."""

    # Whether the size of an estimate counts, and not only which one is largest.
    graded: ClassVar[bool]
    targets: list[str]

    def __init_subclass__(cls) -> None:
        # A gradient that was written out for another loss must not be inherited.
        if vars(cls).keys() & {"losses", "estimates"} and "gradient" not in vars(cls):
            cls.gradient = Objective.gradient  # type: ignore[method-assign]

    @abstractmethod
    def encode(self, labels: Floats) -> Tensor:
        """Rows by outputs, in 0..1; NaN where there is no label."""

    @abstractmethod
    def values(self, estimates: Tensor) -> Floats:
        """The inverse of `encode`, with nothing tuned."""

    @abstractmethod
    def estimates(self, outputs: Tensor) -> Tensor:
        """A network's outputs as soft scores, on the scale of `encode`."""

    @abstractmethod
    def losses(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """The loss of each row."""

    def gradient(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """Of the sum of `losses`, by autograd. A subclass may write it out, for speed alone."""
        with torch.inference_mode(False), torch.enable_grad():
            outputs = outputs.detach().clone().requires_grad_()
            return torch.autograd.grad(self.losses(outputs, wanted.clone()).sum(), outputs)[0]

    def decode(self, outputs: Tensor) -> Floats:
        """A network's outputs as targets by rows, good enough to compare epochs by."""
        return self.values(self.estimates(outputs))

    def mean_loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """As `nn.MSELoss` or `nn.CrossEntropyLoss` gives it."""
        return self.losses(outputs, wanted).mean() / len(self.targets)

    def importance(self, wanted: Tensor) -> Tensor:
        """Of each row, for a system that is free to weigh them."""
        return torch.ones(len(wanted))

    def linear(self) -> "Objective":
        """The same, for a network that ends without a sigmoid."""
        return self


@dataclass
class Scores(Objective):
    """For numbers, which are scaled from `lows` and `highs` to 0 and 1."""

    graded = True
    lows: list[float]
    highs: list[float]
    sigmoid: bool = True

    def encode(self, labels: Floats) -> Tensor:
        shares = (labels.T - self.lows) / np.subtract(self.highs, self.lows)
        return torch.from_numpy(shares).float().contiguous()

    def values(self, estimates: Tensor) -> Floats:
        return (estimates.cpu().double().numpy() * np.subtract(self.highs, self.lows) + self.lows).T

    def estimates(self, outputs: Tensor) -> Tensor:
        return outputs.sigmoid() if self.sigmoid else outputs

    def losses(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return torch.where(wanted.isnan(), 0, self.estimates(outputs) - wanted).square().sum(-1)

    def gradient(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        estimates = self.estimates(outputs)
        slope = (estimates - wanted).nan_to_num_().mul_(2)
        return torch.ops.aten.sigmoid_backward(slope, estimates) if self.sigmoid else slope

    def linear(self) -> "Scores":
        return Scores(self.targets, self.lows, self.highs, sigmoid=False)


@dataclass
class Classes(Objective):
    """For one class of several, with an output for each."""

    graded = False
    classes: list[str]

    def encode(self, labels: Floats) -> Tensor:
        codes = torch.from_numpy(labels.T)
        one_hot = codes == torch.arange(len(self.classes))
        return torch.where(codes.isnan(), torch.nan, one_hot).float()

    def values(self, estimates: Tensor) -> Floats:
        return estimates.argmax(-1)[None].cpu().double().numpy()

    def estimates(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(-1)

    def losses(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return -(outputs.log_softmax(-1) * wanted.nan_to_num()).sum(-1)

    def gradient(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return outputs.softmax(-1).sub_(wanted).nan_to_num_()

    def importance(self, wanted: Tensor) -> Tensor:
        return 1 / (wanted @ wanted.nansum(0))  # as in UAR, every class counts alike


@dataclass
class Mixed(Objective):
    """Any outputs, with the losses of a track's parts added up.

    Numbers have the squared error, and all else the cross-entropy.
    """

    graded = True
    stored: dict[str, Any]  # the `Outputs`, as JSON
    sigmoid: bool = True  # for numbers

    @cached_property
    def outputs(self) -> Outputs:
        """What its outputs stand for."""
        return Outputs.from_json(self.stored)

    def encode(self, labels: Floats) -> Tensor:
        return torch.from_numpy(self.outputs.encode(labels))

    def values(self, estimates: Tensor) -> Floats:
        return self.outputs.roughly(estimates.float().numpy(force=True))

    def estimates(self, outputs: Tensor) -> Tensor:
        blocks = self.outputs.blocks
        return torch.cat([self._curved(outputs[..., one.columns], one) for one in blocks], -1)

    def _curved(self, outputs: Tensor, block: Block) -> Tensor:
        if block.exclusive:
            return outputs.softmax(-1)
        return outputs if block.form == NUMBERS and not self.sigmoid else outputs.sigmoid()

    def losses(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        losses, labels = [], wanted.nan_to_num()
        for block in self.outputs.blocks:
            own, goal = outputs[..., block.columns].float(), labels[..., block.columns]
            if block.form == NUMBERS:
                losses.append((self._curved(own, block) - goal).square())
            elif block.exclusive:
                losses.append(-own.log_softmax(-1) * goal)
            else:
                losses.append(functional.softplus(own) - own * goal)
        return torch.cat(losses, -1).masked_fill(wanted.isnan(), 0).sum(-1)

    def gradient(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        estimates = self.estimates(outputs)
        slope = (estimates - wanted).nan_to_num_()
        for block in self.outputs.blocks:
            if block.form == NUMBERS:
                own = estimates[..., block.columns]
                slope[..., block.columns] *= 2 * own * (1 - own) if self.sigmoid else 2
        return slope

    def linear(self) -> "Mixed":
        return Mixed(self.targets, self.stored, sigmoid=False)


def objective_for(outputs: Outputs) -> Objective:
    """For a track of any kind."""
    (first, *others) = outputs.blocks
    if not others and first.form == NUMBERS:
        return Scores(first.names, first.lows, first.highs)
    if not others and first.form == CLASSES:
        return Classes([CLASSES], first.names)
    targets = [name for one in outputs.blocks for name in one.names[: one.target_count]]
    return Mixed(targets, outputs.as_json())


def objective_details(objective: Objective) -> dict[str, Any]:
    """For a model's details."""
    return {"objective": asdict(objective)}


def objective_of(model: Model) -> Objective:
    """The objective that a model was trained with."""
    known = model.details["objective"]
    return (Mixed if "stored" in known else Classes if "classes" in known else Scores)(**known)
