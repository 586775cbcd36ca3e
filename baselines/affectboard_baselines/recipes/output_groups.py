"""What the bag-of-words systems learn: each output as its distance from a neutral value."""

from dataclasses import dataclass, replace

import numpy as np

from affectboard_scoring.contract.arrays import Floats

from ..heads.calibration import Calibration, calibration_of
from ..outputs import NUMBERS, SCORES, Block, Outputs, Soft
from ..task import Judge, Task

_MOST_CALIBRATION_ROWS = 20_000


@dataclass
class Scale:
    """Numbers keep their own units, and all else runs from 0 to 1."""

    outputs: Outputs
    neutral: Floats  # what a row without words should get
    mixing: Floats | None = None  # of a `Calibration`

    @classmethod
    def of(cls, outputs: Outputs) -> "Scale":
        """Zero, as in the papers. Classes, and scales that have no zero, take their mean."""
        lows, spans = _ends(outputs)
        exclusive = np.array([one.exclusive for one in outputs.blocks for _ in one.names])
        has_zero = (lows <= 0) & (lows + spans >= 0) & ~exclusive
        return cls(outputs, np.where(has_zero, 0, lows + spans * outputs.prior))

    def distances(self, labels: Floats) -> Floats:
        """From targets by rows to rows by outputs."""
        lows, spans = _ends(self.outputs)
        parts = [block.encode(labels[block.targets]) for block in self.outputs.blocks]
        return np.asarray(np.concatenate(parts, axis=1) * spans + lows - self.neutral)

    def soft(self, distances: Floats) -> Soft:
        """From rows by outputs."""
        lows, spans = _ends(self.outputs)
        shares = np.asarray((distances + self.neutral - lows) / spans)
        if self.mixing is None:
            return shares
        curved = np.array([block.form != NUMBERS for block in self.outputs.blocks])
        return Calibration(self.outputs, self.mixing, curved)(shares)

    def calibrated(self, distances: Floats, labels: Floats) -> "Scale":
        """One that gives probabilities for all but numbers, fitted to these held-out rows."""
        outputs, stride = self.outputs, len(distances) // _MOST_CALIBRATION_ROWS + 1
        if outputs_are_numbers(outputs):
            return self
        estimates, wanted = self.soft(distances[::stride]), outputs.encode(labels[:, ::stride])
        mixing = calibration_of(estimates, wanted, outputs).mixing
        for block in outputs.blocks:
            if block.form == NUMBERS:
                mixing[:, block.columns] = np.eye(*mixing.shape)[:, block.columns]
        return replace(self, mixing=mixing)


@dataclass
class Group:
    """Outputs whose settings are chosen together."""

    name: str
    columns: slice
    scale: Scale
    judge: Judge

    def values(self, distances: Floats) -> Floats:
        """For the judge."""
        scale = self.scale
        if any(block.form == SCORES for block in scale.outputs.blocks):
            scale = scale.calibrated(distances, self.judge.key.values)
        return scale.outputs.roughly(scale.soft(distances))

    def correlation(self, distances: Floats) -> float:
        """With the judge's labels: the mean of the outputs', or 0 where that is undefined."""
        pairs = zip(distances.T, self.scale.distances(self.judge.key.values).T, strict=True)
        known = [(ours[~np.isnan(labels)], labels[~np.isnan(labels)]) for ours, labels in pairs]
        varied = [pair for pair in known if all(len(np.unique(one)) > 1 for one in pair)]
        return sum(float(np.corrcoef(pair)[0, 1]) for pair in varied) / len(known)


def all_together(task: Task) -> list[Group]:
    """One group."""
    return [Group("all outputs", slice(None), Scale.of(task.outputs), task.judge)]


def each_alone(task: Task) -> list[Group]:
    """A group for each target, if the metric can judge one alone."""
    block, *others = task.outputs.blocks
    if others or block.exclusive or not task.judge.metric.per_target:
        return all_together(task)
    groups = []
    for place, name in enumerate(block.names):
        one = slice(place, place + 1)
        alone = Block(form=block.form, names=[name], lows=block.lows[one], highs=block.highs[one])
        scale = Scale.of(Outputs([alone], task.outputs.prior[one]))
        groups.append(Group(name, one, scale, task.judge.of_target(place)))
    return groups


def outputs_are_numbers(outputs: Outputs) -> bool:
    """As those of the papers were."""
    return all(block.form == NUMBERS for block in outputs.blocks)


def _ends(outputs: Outputs) -> tuple[Floats, Floats]:
    """Each output's lowest value, and the length of its scale."""
    lows, highs = np.zeros(outputs.count), np.ones(outputs.count)
    for block in outputs.blocks:
        if block.form == NUMBERS:
            lows[block.columns], highs[block.columns] = block.lows, block.highs
    return lows, highs - lows
