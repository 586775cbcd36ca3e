"""One attempt at training, and the choice among several."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from affectboard_scoring import Problem, Refusal

from ..model import Tensors
from ..task import Judge


@dataclass
class Seed:
    """Its score on validation, its learning curve and its weights."""

    name: str
    validation: float | None = None
    best_epoch: int | None = None
    chosen: bool = False
    curve: list[dict[str, float | None]] = field(default_factory=list)
    weights: Tensors = field(default_factory=dict, repr=False)

    def as_dict(self) -> dict[str, Any]:
        """All but the weights, for a record."""
        return {name: value for name, value in vars(self).items() if name != "weights"}


def choose(seeds: Sequence[Seed], judge: Judge) -> Seed:
    """Mark and return the best on validation."""
    best = judge.best(seeds, lambda seed: seed.validation)
    if best.validation is None:
        names = "; ".join(seed.name for seed in seeds[:5])
        cause = f"No epoch had a usable validation score ({names})"
        fix = (
            "Check that the labels vary. "
            "botw needs a positive correlation: allow more seeds, or try botw-svr."
        )
        raise Refusal(Problem("no_model", cause, fix))
    best.chosen = True
    return best
