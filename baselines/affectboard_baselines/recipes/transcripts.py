"""What the systems that read timed transcripts share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import in_challenge_file, listed
from affectboard_scoring.contract.splits import UNLABELLED
from affectboard_scoring.programs.inputs import Inputs

from ..features.bags import WINDOW
from ..media.timeline import Timeline
from ..media.transcripts import read_transcript
from ..model import Model, Tensors
from ..options import Options
from ..outputs import NUMBERS, Block, Outputs, Soft
from ..task import frames_of
from ..workspace import Workspace
from .frame_tables import table_of_frames
from .recipe import Recipe, names_of

Read = TypeVar("Read")


class TranscriptRecipe(Recipe):
    """A system that gives a value for each frame of a recording, from its timed transcript."""

    @cached_property
    def timeline(self) -> Timeline:
        """All recordings, so that its rows are the task's."""
        task = self.task
        said = [utterances or [] for utterances in transcripts_of(self, read_transcript)]
        return Timeline(task.ids, said, task.frames, task.starts, cast(float, task.step))

    def timeline_of(self, split: str) -> Timeline:
        """A split's recordings."""
        return self.timeline.part(np.arange(len(self.task.ids))[self.task.slices[split]])

    def notes(self) -> list[str]:
        """Lines on the transcripts that are empty or seem too long."""
        silent, overlong, timeline = [], [], self.timeline
        ends = timeline.starts + timeline.frames * timeline.step
        for place in np.flatnonzero(self.usable()[: self.task.slices[UNLABELLED].start]):
            name, utterances = timeline.names[place], timeline.transcripts[place]
            if not utterances:
                silent.append(name)
            if any(utterance.start > ends[place] + WINDOW for utterance in utterances):
                overlong.append(name)
        notes = []
        if silent:
            notes.append(f"These transcripts are empty: {listed(silent)}.")
        if overlong:
            question = "These transcripts go on after their labels end; are the times in seconds?"
            notes.append(f"{question} {listed(overlong)}.")
        return notes

    def model(self, tensors: Tensors, **details: Any) -> Model:
        """These tensors, with all that `predict` needs to know of the track."""
        return Model(tensors, {"targets": self.task.targets, "step": self.task.step, **details})

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        """On the track's frames, for a recording that it has.

        Otherwise from time 0 to the transcript's end.
        """
        transcripts, step = read_all(files, read_transcript, workspace), model.details["step"]
        ends = np.array([max((one.end for one in said), default=0) for said in transcripts])
        frames = np.ceil(ends / step - 1e-6).astype(np.int64) + 1
        names, starts = names_of(files), np.zeros(len(files))
        if track:
            known, known_frames, known_starts, _ = frames_of(track, names)
            frames[known] = known_frames
            starts[known] = known_starts
        timeline = Timeline(names, transcripts, frames, starts, step)
        model = with_outputs(model)
        soft = cls.timeline_scores(model, timeline, options, workspace)
        return table_of_frames(model, names, frames, timeline.times(), soft)

    @classmethod
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        said = read_present(inputs.files("transcripts"), read_transcript, workspace)
        known, step = inputs.manifest, model.details["step"]
        transcripts = [utterances or [] for utterances in said]
        timeline = Timeline(known.ids.to_pylist(), transcripts, known.frames, known.starts, step)
        soft = cls.timeline_scores(with_outputs(model), timeline, options, workspace)
        soft[np.repeat([one is None for one in said], known.frames)] = np.nan
        return soft

    @classmethod
    def values_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Floats:
        return super().values_for(with_outputs(model), inputs, options, workspace)

    @classmethod
    @abstractmethod
    def timeline_scores(
        cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace
    ) -> Soft:
        """For these recordings, as frames by outputs."""


def with_outputs(model: Model) -> Model:
    """Weights of release 0.1 give the labels' own numbers, and do not say so."""
    targets, count = model.details["targets"], len(model.details["targets"])
    block = Block(form=NUMBERS, names=targets, lows=[0] * count, highs=[1] * count)
    columns = {"name": "regression", "options": {}, "targets": targets, "classes": []}
    unsaid = {"outputs": Outputs([block]).as_json(), "columns": columns, "neutral": [0] * count}
    return Model(model.tensors, unsaid | model.details)


def transcripts_of(recipe: Recipe, read: Callable[[Path], Read]) -> list[Read | None]:
    """Each item's. None for one that is unlabelled, or has no file and is therefore left out."""
    files = recipe.files[: recipe.task.slices[UNLABELLED].start]
    recipe.leave_out([place for place, file in enumerate(files) if not file], "have no transcript")
    return read_present(files, read, recipe.workspace) + [None] * (len(recipe.files) - len(files))


def read_present(
    files: Sequence[Path | None], read: Callable[[Path], Read], workspace: Workspace
) -> list[Read | None]:
    """None where there is no file."""
    found = iter(read_all(list(filter(None, files)), read, workspace))
    return [next(found) if file else None for file in files]


def read_all(
    files: Sequence[Path], read: Callable[[Path], Read], workspace: Workspace
) -> list[Read]:
    """Refuses with the faults of many files at once."""
    transcripts: list[Read] = []
    problems: list[Problem] = []
    for done, file in enumerate(files):
        workspace.report("Reading transcripts", done, len(files))
        try:
            with in_challenge_file(file.name):
                transcripts.append(read(file))
        except Refusal as refusal:
            problems += refusal.problems
    if problems:
        raise Refusal(*problems[:20])
    return transcripts
