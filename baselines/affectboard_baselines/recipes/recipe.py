"""What the code of every system must be able to do. Importing this loads no torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from affectboard_scoring import Track
from affectboard_scoring.contract.arrays import Floats

from ..digests import digest, file_digests
from ..model import Model
from ..options import Options
from ..system import System
from ..task import Task, media_files, media_folders
from ..training.seeds import Seed
from ..workspace import Workspace

if TYPE_CHECKING:
    import torch

    from ..training.trainer import Trainer


@dataclass
class Fit:
    """What training gives."""

    model: Model
    predictions: dict[str, Floats]  # by split, as targets by rows
    seeds: list[Seed]
    parameters: int
    chosen: dict[str, Any] = field(default_factory=dict)  # what was chosen on validation
    notes: list[str] = field(default_factory=list)


class Recipe(ABC):
    """One system on one track. Only `fit` and `predict` must be written."""

    packages: ClassVar[tuple[str, ...]] = ()  # whose versions are recorded, beside torch and NumPy
    revision: ClassVar[int] = 1  # raise it when a change to the code changes results

    def __init__(
        self, system: System, track: Track, options: Options, workspace: Workspace
    ) -> None:
        self.system = system
        self.track = track
        self.options = options
        self.workspace = workspace
        self.settings = system.settings.of(options)

    @cached_property
    def task(self) -> Task:
        """The items, the training labels, and the judge of validation predictions."""
        return Task(self.track)

    @cached_property
    def files(self) -> list[Path | None]:
        """Each item's file, in the first of the system's media that the track has; or None."""
        for medium in self.system.media:
            if medium in media_folders(self.track):
                return media_files(self.track, medium)
        return [None] * len(self.task.ids)

    @cached_property
    def device(self) -> "torch.device":
        """Where the arithmetic runs."""
        from ..devices import pick_device

        return pick_device(self.options.device)

    @abstractmethod
    def fit(self, trainer: "Trainer") -> Fit:
        """Train, and predict the task's `predicted_splits`. `trainer` keeps the checkpoints."""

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
        """A CSV of predictions for new files."""

    def input_digest(self) -> str:
        """Changes with what the system reads: its files, and its encoder if it has one."""
        return digest(file_digests(self.files, self.workspace))

    def audio_report(self) -> list[str]:
        """One line for each clip that has a fault."""
        return []

    def missing_shards(self) -> list[str]:
        """The names of the shards of features that are not cached yet."""
        return []

    def extract(self, shards: Sequence[str]) -> None:
        """Make these shards of features, and cache them."""
        if shards:
            raise ValueError(f"this system has no shard {shards[0]}")

    def extraction_seconds(self) -> float:
        """After `fit`: what its shards took to make, whichever run or worker made them."""
        return 0

    def export_features(self, dest: Path) -> bool:
        """Write the features to `dest`, and say whether the system has any."""
        return False

    def explain(self, model: Model, out: Path) -> bool:
        """Write `explanation.json` and its folder, and say whether the system can."""
        return False


def names_of(files: Sequence[Path]) -> list[str]:
    """For the rows of a table of predictions: bare names, unless two would be the same."""
    stems = [file.stem for file in files]
    return stems if len(set(stems)) == len(stems) else [str(file) for file in files]
