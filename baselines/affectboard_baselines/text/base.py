"""What the text systems share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.contract.problems import in_challenge_file, listed
from affectboard_scoring.contract.splits import SPLITS
from affectboard_scoring.tables.ids import UNKNOWN
from affectboard_scoring.tables.writing import csv_text, number_cells

from ..catalogue import Options
from ..digests import digest, file_digests
from ..model import Model, Tensors
from ..recipe import Recipe, names_of
from ..workspace import Workspace
from .bags import WINDOW
from .timeline import Timeline
from .transcripts import read_transcript
from .utterance import Utterance


class TextRecipe(Recipe):
    @property
    def files(self) -> list[Path | None]:
        return self.track.corpus.media_files("transcripts")

    @cached_property
    def timelines(self) -> dict[str, Timeline]:
        """By split."""
        task, step = self.task, cast(float, self.task.step)
        if lacking := [
            name for name, file in zip(task.ids, self.files, strict=True) if file is None
        ]:
            mend = "Add an empty file for a recording in which nothing is said."
            raise Refusal(
                Problem("missing_file", f"There is no transcript for {listed(lacking, 5)}", mend)
            )
        transcripts = _read_all(list(filter(None, self.files)), self.workspace)
        parts = {split: task.slices[split] for split in SPLITS}
        return {
            split: Timeline(
                task.ids[part], transcripts[part], task.frames[part], task.starts[part], step
            )
            for split, part in parts.items()
            if task.ids[part]
        }

    def input_digest(self) -> str:
        return digest(file_digests(self.files, self.workspace))

    def notes(self) -> list[str]:
        silent, overlong = [], []
        for timeline in self.timelines.values():
            ends = timeline.starts + timeline.frames * timeline.step
            for name, utterances, end in zip(
                timeline.names, timeline.transcripts, ends, strict=True
            ):
                silent += [name] * (not utterances)
                overlong += [name] * any(utterance.start > end + WINDOW for utterance in utterances)
        notes = {
            f"These transcripts are empty: {listed(silent)}.": silent,
            f"These transcripts go on after their labels end; are the times in seconds? {listed(overlong)}.": overlong,
        }
        return [note for note, names in notes.items() if names]

    def model(self, tensors: Tensors, **details: Any) -> Model:
        return Model(tensors, {"targets": self.task.targets, "step": self.task.step, **details})

    def predictions(self, model: Model) -> dict[str, Floats]:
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
        """On the track's frames, for a recording that it has. Otherwise from time 0 to the transcript's end."""
        transcripts, step = _read_all(files, workspace), model.details["step"]
        ends = np.array(
            [
                max((utterance.end for utterance in utterances), default=0)
                for utterances in transcripts
            ]
        )
        frames = np.ceil(ends / step - 1e-6).astype(np.int64) + 1
        names, starts = names_of(files), np.zeros(len(files))
        if track:
            places = track.corpus.items.index.locate(pa.array(names))
            known = places != UNKNOWN
            frames[known], starts[known] = (
                track.labels.frames[places[known]],
                track.labels.starts[places[known]],
            )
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
    ) -> Floats: ...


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
