"""What a model gives for a track of any kind: soft scores, as rows by outputs from 0 to 1.

A number is one output, scaled. A yes or no is one, its probability. A class has one for each class.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.kinds.kind import AnyKind

Soft: TypeAlias = NDArray[np.floating[Any]]
Rule: TypeAlias = dict[str, list[float]]  # how a block's scores become values; see `Block.values`

NUMBERS, CLASSES, ORDERED, YES_OR_NO, SCORES = (
    "numbers",
    "classes",
    "ordered",
    "yes or no",
    "scores",
)
FORMS = {
    "regression": NUMBERS,
    "continuous": NUMBERS,
    "classification": CLASSES,
    "multilabel": YES_OR_NO,
    "detection": SCORES,
}
_TINY = 1e-9


class Block(Struct, kw_only=True):
    """The outputs for a track, or for one of its parts."""

    form: str
    names: list[str]  # of the outputs
    first_target: int = 0
    first_column: int = 0
    exclusive: bool = False  # its outputs add up to 1
    lows: list[float] = []  # the numbers that 0 and 1 stand for
    highs: list[float] = []

    @property
    def columns(self) -> slice:
        """Its places among the outputs."""
        return slice(self.first_column, self.first_column + len(self.names))

    @property
    def target_count(self) -> int:
        """How many of the track's targets it gives."""
        return 1 if self.form in (CLASSES, ORDERED) else len(self.names)

    @property
    def targets(self) -> slice:
        """Its places among the track's targets."""
        return slice(self.first_target, self.first_target + self.target_count)

    def encode(self, values: Floats) -> Soft:
        """From its targets by rows to rows by its outputs. NaN stays NaN."""
        if self.form == NUMBERS:
            return (values.T - self.lows) / np.subtract(self.highs, self.lows)
        if self.form in (CLASSES, ORDERED):
            return np.where(np.isnan(values.T), np.nan, np.arange(len(self.names)) == values.T)
        return values.T

    def values(self, scores: Soft, rule: Rule) -> Floats:
        """The inverse of `encode`. An empty rule takes the scores as they are."""
        soft: Floats = scores.astype(np.float64)
        if self.form == NUMBERS:
            if rule:
                soft = (soft * rule["gains"] + rule["offsets"]).clip(0, 1)
            return (soft * np.subtract(self.highs, self.lows) + self.lows).T
        if self.form == YES_OR_NO:
            return (soft > rule.get("thresholds", 0.5)).T.astype(np.float64)
        if "cuts" in rule:
            return np.searchsorted(sorted(rule["cuts"]), mean_place(soft))[None].astype(np.float64)
        if "weights" in rule:
            soft = soft.clip(_TINY, 1) * rule["weights"]
        if self.form != SCORES:
            return soft.argmax(1)[None].astype(np.float64)
        return np.asarray(as_shares(soft) if self.exclusive else soft.clip(0, 1), np.float64).T


class Outputs(Struct):
    """All of a track's outputs, one part after another."""

    blocks: list[Block]
    prior: list[float] = []  # each output's mean in training

    @classmethod
    def of(cls, kind: AnyKind, training: Floats) -> "Outputs":
        """For a track with these training labels."""
        blocks: list[Block] = []
        for part, targets in parts_of(kind):
            block = _block(part, training[targets])
            block.first_target = targets.start or 0
            block.first_column = blocks[-1].columns.stop if blocks else 0
            blocks.append(block)
        means = np.nanmean(cls(blocks).encode(training), axis=0, dtype=np.float64)
        return cls(blocks, np.atleast_1d(means).tolist())

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Outputs":
        """What `as_json` gave."""
        return msgspec.convert(stored, cls)

    def as_json(self) -> dict[str, Any]:
        """For a model's details."""
        return dict(msgspec.to_builtins(self))

    @property
    def count(self) -> int:
        """How many there are."""
        return self.blocks[-1].columns.stop

    @property
    def names(self) -> list[str]:
        """Each one's target or class."""
        return [name for block in self.blocks for name in block.names]

    def encode(self, values: Floats) -> Soft:
        """From targets by rows to rows by outputs. NaN stays NaN."""
        parts = [block.encode(values[block.targets]).astype(np.float32) for block in self.blocks]
        return np.ascontiguousarray(np.concatenate(parts, axis=1))

    def values(self, soft: Soft, rules: list[Rule]) -> Floats:
        """Predictions as targets by rows, by one rule for each block."""
        pairs = zip(self.blocks, rules, strict=True)
        return np.concatenate([block.values(soft[:, block.columns], rule) for block, rule in pairs])

    def roughly(self, soft: Soft) -> Floats:
        """Values that are good enough to compare epochs or settings by. Nothing is tuned."""
        return self.values(soft, self.rough_rules(soft))

    def rough_rules(self, soft: Soft) -> list[Rule]:
        """They say yes, and each of some ordered classes, about as often as training does."""
        rules: list[Rule] = []
        for block in self.blocks:
            own, prior = soft[:, block.columns], np.array(self.prior[block.columns])
            if block.form == YES_OR_NO:
                pairs = zip(own.T, prior, strict=True)
                rules.append({"thresholds": [cuts_at(one, 1 - share)[0] for one, share in pairs]})
            elif block.form == ORDERED:
                rules.append({"cuts": cuts_at(mean_place(own), prior.cumsum()[:-1])})
            else:
                rules.append({})
        return rules


def parts_of(kind: AnyKind) -> Iterator[tuple[AnyKind, slice]]:
    """The kind of each part with its targets; a plain track is its own only part."""
    slugs = [part.slug for part in kind.options.parts] if kind.name == "parts" else [""]
    return map(kind.part, slugs)


def cuts_at(scores: Soft, shares: Floats | float) -> list[float]:
    """For each share, a cut with that share of the scores below it, midway between two scores.

    >>> cuts_at(np.array([0.0, 0.0, 0.0, 1.0]), np.array([0.25, 0.75]))
    [0.5, 0.5]
    """
    ordered, last = np.sort(scores).astype(np.float64), len(scores) - 1
    below = ordered[(np.atleast_1d(shares) * len(scores) - 1).round().astype(int).clip(0, last)]
    above = ordered[np.searchsorted(ordered, below, side="right").clip(max=last)]
    return list(((below + above) / 2).tolist())


def mean_place(soft: Soft) -> Soft:
    """Among ordered classes, by their probabilities."""
    return as_shares(soft) @ np.arange(soft.shape[1])


def as_shares(soft: Soft) -> Soft:
    """Each row made to add up to 1."""
    positive = soft.clip(_TINY)
    return positive / positive.sum(1, keepdims=True)


def _block(kind: AnyKind, training: Floats) -> Block:
    if kind.name not in FORMS:
        cause = f"The reference systems cannot learn the kind {kind.name}"
        raise Refusal(Problem("unsuited", cause, "Use chance, or a system that comes with it."))
    form = FORMS[kind.name]
    if form == CLASSES:
        form = ORDERED if kind.options.ordered else CLASSES
        return Block(form=form, names=list(kind.classes), exclusive=True)
    if form != NUMBERS:
        exclusive = form == SCORES and bool(kind.options.classes)
        return Block(form=form, names=list(kind.targets), exclusive=exclusive)
    lows, highs = np.nanmin(training, axis=1), np.nanmax(training, axis=1)
    if kind.options.range:
        lows[:], highs[:] = kind.options.range
    elif lows.min() >= 0 and highs.max() <= 1:
        lows[:], highs[:] = 0, 1
    highs = np.where(highs > lows, highs, lows + 1)
    return Block(form=form, names=list(kind.targets), lows=lows.tolist(), highs=highs.tolist())
