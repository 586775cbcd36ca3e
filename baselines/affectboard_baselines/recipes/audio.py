"""What the audio systems share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Ints, Mask
from affectboard_scoring.programs.inputs import Inputs
from affectboard_scoring.tables.writing import csv_text

from ..decisions import cells_of, decide
from ..digests import digest
from ..features.cached import Features
from ..heads.examples import Examples
from ..heads.objectives import Objective, objective_details, objective_for
from ..media.clips import Clips
from ..model import Model, Tensors
from ..options import Options
from ..outputs import Soft
from ..task import media_files
from ..workspace import Workspace
from .recipe import Recipe, names_of


class SoundRecipe(Recipe):
    """A system that hears each item's audio."""

    @cached_property
    def clips(self) -> Clips:
        """Each item's audio."""
        return Clips(media_files(self.track, "audio"), self.workspace)

    @cached_property
    def objective(self) -> Objective:
        """How labels become outputs, and back."""
        return objective_for(self.task.outputs)

    def input_digest(self) -> str:
        return digest(self.clips.digests)

    def audio_report(self) -> list[str]:
        return self.clips.report(self.task.ids)

    def usable(self) -> Mask:
        return super().usable() & self.clips.audible()

    def unseen_items(self) -> Ints:
        """Those that are held out, or in a split that is predicted."""
        task, places = self.task, np.arange(len(self.task.ids))
        predicted = [places[task.slices[split]] for split in task.predicted_splits]
        return np.unique(np.concatenate([task.held_out_items, *predicted]))

    def model(self, tensors: Tensors, **details: Any) -> Model:
        """These tensors, with all that `predict` needs to know of the track."""
        return Model(tensors, self.columns() | objective_details(self.objective) | details)


class AudioRecipe(SoundRecipe):
    """A system that gives one row for each clip."""

    def examples(self) -> Examples:
        """The training clips that can be used and have a label."""
        examples = Examples.of(self.task, self.objective, self.usable_rows())
        if len(examples.rows) < 2:
            cause = "Fewer than two training clips have both a label and audio that can be heard"
            raise Refusal(Problem("no_audio", cause), *self.clips.problems(self.task.ids))
        return examples

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        clips = Clips(files, workspace)
        cells = cells_of(model, decide(model, cls.clip_scores(model, clips, options)))
        header, columns = [model.details["id"], *cells], [names_of(files), *cells.values()]
        if clips.faults:
            header.append("Fault")
            columns.append([clips.faults.get(place) for place in range(len(files))])
        return csv_text(header, columns)

    @classmethod
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        return cls.clip_scores(model, Clips(inputs.files("audio"), workspace), options)

    @classmethod
    @abstractmethod
    def clip_scores(cls, model: Model, clips: Clips, options: Options) -> Soft:
        """Clips by outputs."""


class CachedFeatures(Recipe):
    """A system whose features can be made a shard at a time, by any worker."""

    @property
    @abstractmethod
    def features(self) -> Features:
        """How the vectors are made and cached."""

    def missing_shards(self) -> list[str]:
        return self.features.missing()

    def extract(self, shards: Sequence[str]) -> None:
        self.features.extract(shards)

    def extraction_seconds(self) -> float:
        return sum(self.features.seconds.values())


class FeatureRecipe(CachedFeatures, AudioRecipe):
    """A system that first turns each clip into one vector."""

    def export_features(self, dest: Path) -> bool:
        self.features.export(self.task.ids, dest)
        return True
