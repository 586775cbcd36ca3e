"""How a kind of track turns labels into a network's targets, and its outputs back into values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.tables.writing import number_cells

from ..task import Task


@dataclass
class Objective(ABC):
    # Whether the size of an estimate counts, and not only which one is largest.
    graded: ClassVar[bool]
    targets: list[str]

    def __init_subclass__(cls) -> None:
        # A gradient that was written out for another loss must not be inherited.
        if vars(cls).keys() & {"losses", "estimates"} and "gradient" not in vars(cls):
            cls.gradient = Objective.gradient  # type: ignore[method-assign]

    @classmethod
    @abstractmethod
    def of(cls, task: Task) -> "Objective":
        """The objective for this task's labels."""

    @abstractmethod
    def encode(self, labels: Floats) -> Tensor:
        """Rows by outputs, in 0..1; NaN where there is no label."""

    @abstractmethod
    def values(self, estimates: Tensor) -> Floats:
        """The inverse of `encode`."""

    @abstractmethod
    def estimates(self, outputs: Tensor) -> Tensor:
        """A network's outputs on the scale of `encode`."""

    @abstractmethod
    def losses(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """The loss of each row."""

    def gradient(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """Of the sum of `losses`, by autograd. A subclass may write it out, for speed alone."""
        with torch.inference_mode(False), torch.enable_grad():
            outputs = outputs.detach().clone().requires_grad_()
            return torch.autograd.grad(self.losses(outputs, wanted.clone()).sum(), outputs)[0]

    @abstractmethod
    def cells(self, values: Floats) -> list[list[Any]]:
        """A column of cells for each target, to write into a table."""

    def decode(self, outputs: Tensor) -> Floats:
        """A network's outputs as predictions, targets by rows."""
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
    graded = True
    lows: list[float]
    highs: list[float]
    sigmoid: bool = True

    @classmethod
    def of(cls, task: Task) -> "Scores":
        lows, highs = np.nanmin(task.training, axis=1), np.nanmax(task.training, axis=1)
        if task.label_range:
            lows[:], highs[:] = task.label_range
        elif lows.min() >= 0 and highs.max() <= 1:
            lows[:], highs[:] = 0, 1
        return cls(task.targets, lows.tolist(), np.where(highs > lows, highs, lows + 1).tolist())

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

    def cells(self, values: Floats) -> list[list[Any]]:
        return [*map(number_cells, values)]

    def linear(self) -> "Scores":
        return Scores(self.targets, self.lows, self.highs, sigmoid=False)


@dataclass
class Classes(Objective):
    graded = False
    classes: list[str]

    @classmethod
    def of(cls, task: Task) -> "Classes":
        return cls(task.targets, task.classes)

    def encode(self, labels: Floats) -> Tensor:
        codes = torch.from_numpy(labels.T)
        one_hot = codes == torch.arange(len(self.classes))
        return torch.where(codes.isnan(), torch.nan, one_hot).float()

    def values(self, estimates: Tensor) -> Floats:
        return estimates.argmax(-1)[None].cpu().double().numpy()

    def estimates(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(-1)

    def losses(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return -(outputs.log_softmax(-1) * wanted).sum(-1)

    def gradient(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return outputs.softmax(-1).sub_(wanted)

    def importance(self, wanted: Tensor) -> Tensor:
        return 1 / (wanted @ wanted.nansum(0))  # as in UAR, every class counts alike

    def cells(self, values: Floats) -> list[list[Any]]:
        return [[self.classes[int(code)] for code in values[0]]]


OBJECTIVES: dict[str, type[Objective]] = {"regression": Scores, "classification": Classes}
