"""What the systems that read timed transcripts share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import in_challenge_file, listed
from affectboard_scoring.contract.splits import SPLITS
from affectboard_scoring.tables.writing import csv_text, number_cells

from ..features.bags import WINDOW
from ..media.timeline import Timeline
from ..media.transcripts import read_transcript
from ..media.utterance import Utterance
from ..model import Model, Tensors
from ..options import Options
from ..task import frames_of
from ..workspace import Workspace
from .recipe import Recipe, names_of


class TranscriptRecipe(Recipe):
    """A system that gives a value for each frame of a recording, from its timed transcript."""

    @cached_property
    def timelines(self) -> dict[str, Timeline]:
        """By split."""
        task, step = self.task, cast(float, self.task.step)
        lacking = [name for name, file in zip(task.ids, self.files, strict=True) if file is None]
        if lacking:
            mend = "Add an empty file for a recording in which nothing is said."
            cause = f"There is no transcript for {listed(lacking, 5)}"
            raise Refusal(Problem("missing_file", cause, mend))
        transcripts = _read_all(list(filter(None, self.files)), self.workspace)
        parts = {split: task.slices[split] for split in SPLITS}
        return {
            split: Timeline(
                task.ids[part], transcripts[part], task.frames[part], task.starts[part], step
            )
            for split, part in parts.items()
            if task.ids[part]
        }

    def notes(self) -> list[str]:
        """Lines on the transcripts that are empty or seem too long."""
        silent, overlong = [], []
        for timeline in self.timelines.values():
            ends = timeline.starts + timeline.frames * timeline.step
            recordings = zip(timeline.names, timeline.transcripts, ends, strict=True)
            for name, utterances, end in recordings:
                if not utterances:
                    silent.append(name)
                if any(utterance.start > end + WINDOW for utterance in utterances):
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

    def predictions(self, model: Model) -> dict[str, Floats]:
        """The model's predictions for each split that needs them."""
        return {
            split: self.predict_timeline(model, self.timelines[split], self.options, self.workspace)
            for split in self.task.predicted_splits
        }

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
        transcripts, step = _read_all(files, workspace), model.details["step"]
        ends = np.array([max((one.end for one in said), default=0) for said in transcripts])
        frames = np.ceil(ends / step - 1e-6).astype(np.int64) + 1
        names, starts = names_of(files), np.zeros(len(files))
        if track:
            known, known_frames, known_starts = frames_of(track, names)
            frames[known] = known_frames
            starts[known] = known_starts
        timeline = Timeline(names, transcripts, frames, starts, step)
        values = cls.predict_timeline(model, timeline, options, workspace)
        columns = [
            np.repeat(timeline.names, frames).tolist(),
            timeline.times().tolist(),
            *map(number_cells, values),
        ]
        return csv_text(["name", "timestamp", *model.details["targets"]], columns)

    @classmethod
    @abstractmethod
    def predict_timeline(
        cls, model: Model, timeline: Timeline, options: Options, workspace: Workspace
    ) -> Floats:
        """The predictions for these recordings, as targets by frames."""


def _read_all(files: Sequence[Path], workspace: Workspace) -> list[list[Utterance]]:
    transcripts: list[list[Utterance]] = []
    problems: list[Problem] = []
    for done, file in enumerate(files):
        workspace.report("Reading transcripts", done, len(files))
        try:
            with in_challenge_file(file.name):
                transcripts.append(read_transcript(file))
        except Refusal as refusal:
            problems += refusal.problems
    if problems:
        raise Refusal(*problems[:20])
    return transcripts
