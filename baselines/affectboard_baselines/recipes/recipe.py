"""What the code of every system must be able to do. Importing this loads no torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from affectboard_scoring import Track
from affectboard_scoring.contract.arrays import Floats, Mask
from affectboard_scoring.contract.problems import counted, listed
from affectboard_scoring.contract.report import AnyFigure
from affectboard_scoring.programs.inputs import ITEMS, Inputs
from affectboard_scoring.scorer.predictions import check_file

from ..decisions import decide, outputs_of, tuned_rules
from ..digests import digest, file_digests
from ..model import Model
from ..options import Options
from ..outputs import Soft
from ..system import TEXT, System
from ..task import HELD_OUT, Task, id_column, media_files, media_folders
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
    # For all rows; NaN for one that the model learned from. By default, `predictions` stand in.
    soft: Soft | None = None
    figures: list[AnyFigure] = field(default_factory=list)  # for the run's page
    earlier_commands: list[str] = field(default_factory=list)  # to run before its own


class Recipe(ABC):
    """One system on one track. Only `fit` and `predict` must be written."""

    packages: ClassVar[tuple[str, ...]] = ()  # whose versions are recorded, beside torch and NumPy
    revision: ClassVar[int] = 1  # raise it when a change to the code changes results
    uses_device: ClassVar[bool] = True  # False for a system that works in NumPy alone

    def __init__(
        self, system: System, track: Track, options: Options, workspace: Workspace
    ) -> None:
        self.system = system
        self.track = track
        self.options = options
        self.workspace = workspace
        self.settings = system.settings.of(options)
        self.left_out: dict[int, str] = {}  # the reason, by an item's place

    @cached_property
    def task(self) -> Task:
        """The items, the training labels, and the judge of validation predictions."""
        return Task(self.track)

    @cached_property
    def files(self) -> list[Path | None]:
        """Each item's file, in the first of the system's media that the track has; or None."""
        for medium in self.system.media_among(media_folders(self.track)):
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

    @classmethod
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        """For the rows of a code submission's inputs, as `finish` got them; NaN if left out."""
        raise NotImplementedError

    @classmethod
    def gives_scores(cls) -> bool:
        """Whether it has `scores_for`."""
        return any("scores_for" in vars(one) for one in cls.__mro__ if one is not Recipe)

    @classmethod
    def values_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Floats:
        """The predictions for a code submission's inputs, as targets by rows."""
        if cls.gives_scores():
            soft = cls.scores_for(model, inputs, options, workspace).astype(np.float32)
            if not np.isfinite(soft).all():
                prior = np.array(outputs_of(model).prior, np.float32)
                soft = np.where(np.isfinite(soft), soft, prior)
            return decide(model, soft)
        files = list(dict.fromkeys(filter(None, files_for(model, inputs))))
        table = cls.predict(model, files or [inputs.folder / ITEMS], options, workspace, None)
        return check_file(inputs.manifest, table.encode()).values

    @classmethod
    def parts_of(cls, model: Model) -> list[Model]:
        """The trained systems that it runs. Raises `Refusal` if it lacks what it takes."""
        return [model]

    def leave_out(self, places: Iterable[int], reason: str) -> None:
        """Go on without these items. `reason` reads as in "... items have no audio file"."""
        self.left_out |= dict.fromkeys(map(int, places), reason)

    def left_out_ids(self) -> dict[str, list[str]]:
        """By reason."""
        found: dict[str, list[str]] = {}
        for place, reason in sorted(self.left_out.items()):
            found.setdefault(reason, []).append(self.task.ids[place])
        return found

    def left_out_notes(self) -> list[str]:
        """A line for each reason."""
        return [
            f"Left out of training, and predicted by chance: {counted(len(ids), 'item', 'items')}. "
            f"Such items {reason}: {listed(ids, 20)}."
            for reason, ids in self.left_out_ids().items()
        ]

    def usable(self) -> Mask:
        """Which items may be trained on."""
        return np.isin(np.arange(len(self.task.ids)), list(self.left_out), invert=True)

    def usable_rows(self) -> Mask:
        """The same for all rows."""
        return self.usable()[self.task.item_of_row]

    def finish(
        self,
        model: Model,
        soft: Soft,
        *,
        parameters: int,
        seeds: list[Seed] | None = None,
        chosen: dict[str, Any] | None = None,
        notes: Sequence[str] = (),
        figures: Sequence[AnyFigure] = (),
        faithful: bool = False,
    ) -> Fit:
        """Tune how scores become predictions, keep that in the model, and predict each split.

        `soft` is for all rows, with NaN for those that the model has learned from.
        With `faithful`, numbers and unordered classes stay as the model gives them.
        """
        task, soft = self.task, soft.astype(np.float32)
        absent = task.rows_of(list(self.left_out))
        soft[absent] = np.nan
        rules = tuned_rules(task, soft, faithful)
        model.details |= self.columns() | {"outputs": task.outputs.as_json(), "rules": rules}
        filled = np.where(np.isfinite(soft), soft, np.array(task.outputs.prior, np.float32))
        predictions = {
            split: task.outputs.values(filled[task.rows(split)], rules)
            for split in task.predicted_splits
        }
        predictions[HELD_OUT] = task.outputs.values(filled[task.held_out], rules)
        score = task.judge.score(predictions[HELD_OUT])
        seeds = seeds or [Seed(self.system.name, score, chosen=True)]
        return Fit(model, predictions, seeds, parameters, chosen or {}, [*notes], soft, [*figures])

    def columns(self) -> dict[str, Any]:
        """What a model must know to write a prediction file; see `decisions.cells_of`."""
        kind = self.track.kind
        known = {"options": kind.settled_options(), "targets": kind.targets}
        columns = {"name": kind.name, "classes": kind.classes} | known
        return {"id": id_column(self.track), "columns": columns}

    def input_digest(self) -> str:
        """Changes with what the system reads: its files or texts, and any encoder."""
        if TEXT in self.system.media:
            return digest(self.task.texts())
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


def files_for(model: Model, inputs: Inputs) -> list[Path | None]:
    """As `Recipe.files` gave them in training."""
    medium = model.details["medium"]
    return inputs.files(medium) if medium else [None] * len(inputs.manifest.ids)


def names_of(files: Sequence[Path]) -> list[str]:
    """For the rows of a table of predictions: bare names, unless two would be the same."""
    stems = [file.stem for file in files]
    return stems if len(set(stems)) == len(stems) else [str(file) for file in files]
