"""What a reference system must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats

from .catalogue import Options
from .devices import pick_device
from .model import Model
from .task import Judge, Task
from .training import Seed, Trainer
from .workspace import Workspace

Settings = dict[str, Any]


@dataclass
class Fit:
    model: Model
    predictions: dict[str, Floats]  # by split, as targets by rows
    seeds: list[Seed]
    parameters: int
    chosen: Settings = field(default_factory=dict)  # what was chosen on validation
    notes: list[str] = field(default_factory=list)


class Recipe(ABC):
    defaults: ClassVar[Settings]  # an option applies to a system only if it is named here
    short: ClassVar[Settings] = {}
    packages: ClassVar[
        tuple[str, ...]
    ] = ()  # whose versions the record holds, beside torch and NumPy
    revision: ClassVar[int] = 1  # raise it when a change to the code changes results

    def __init__(self, track: Track, options: Options, workspace: Workspace) -> None:
        self.track, self.options, self.workspace = track, options, workspace
        given = {
            name: value
            for name, value in vars(options).items()
            if name in self.defaults and value is not None
        }
        if too_low := [name for name in ("seeds", "epochs") if given.get(name, 1) < 1]:
            raise Refusal(
                Problem(
                    "bad_option",
                    f"The number of {' and '.join(too_low)} is below 1",
                    "Give 1 or more.",
                )
            )
        self.settings = self.defaults | (self.short if options.short else {}) | given

    @cached_property
    def task(self) -> Task:
        return Task(self.track)

    @cached_property
    def device(self) -> torch.device:
        return pick_device(self.options.device)

    @abstractmethod
    def input_digest(self) -> str:
        """Of the audio, transcripts, features or encoder that the system reads."""

    def audio_report(self) -> list[str]:
        return []

    def missing_shards(self) -> list[str]:
        return []

    def extract(self, shards: Sequence[str]) -> None:
        if shards:
            raise ValueError(f"this system has no shard {shards[0]}")

    def extraction_seconds(self) -> float:
        """After `fit`: what its shards took to make, whichever run or worker made them."""
        return 0

    def export_features(self, dest: Path) -> bool:
        return False

    @abstractmethod
    def fit(self, trainer: Trainer) -> Fit: ...

    def explain(self, model: Model, out: Path) -> bool:
        """Write `explanation.json` and its folder, if the system can."""
        return False

    @classmethod
    @abstractmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        """A CSV of predictions for new audio or transcripts."""


def names_of(files: Sequence[Path]) -> list[str]:
    """For the rows of a table of predictions: bare names, unless two would be the same."""
    stems = [file.stem for file in files]
    return stems if len(set(stems)) == len(stems) else [str(file) for file in files]


def choose(seeds: Sequence[Seed], judge: Judge) -> Seed:
    """Mark and return the best on validation."""
    best = judge.best(seeds, lambda seed: seed.validation)
    if best.validation is None:
        cause = (
            f"No epoch had a usable validation score ({'; '.join(seed.name for seed in seeds[:5])})"
        )
        mend = "Check that the labels vary. botw needs a positive correlation: allow more seeds, or try botw-svr."
        raise Refusal(Problem("no_model", cause, mend))
    best.chosen = True
    return best
