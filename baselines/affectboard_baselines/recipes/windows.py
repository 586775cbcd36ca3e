"""What the systems share that follow a recording's sound through time.

Each makes estimates at the points of a grid. Those are smoothed, delayed as the raters are, read at
the track's frames, and brought to the labels' scale.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.arrays import Ints
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.programs.inputs import Inputs

from ..decisions import outputs_of
from ..features.cached import Features, Matrix
from ..heads.calibration import Calibration, calibration_of
from ..heads.delayed_ridge import Correlation, DelayedRidge, fit_delayed_ridge, ridge_estimates
from ..media.clips import Clips
from ..media.decoding import MISSING, RATE, SILENT, UNREADABLE
from ..media.grid import Frames, Grid
from ..model import Model
from ..options import Options
from ..outputs import Soft
from ..task import frames_of
from ..training.trainer import Trainer
from ..workspace import Workspace
from .audio import CachedFeatures, SoundRecipe
from .frame_tables import table_of_frames
from .recipe import Fit, names_of

DELAYS = np.arange(0, 8.5, 0.5)  # in seconds, as are the next four
_SPANS = (0, 1, 2, 3, 4, 6, 8, 12)
_CORRECTIONS = sorted(np.arange(-10, 11) / 10, key=abs)
_CALIBRATED_EVERY = 1  # neighbouring frames say the same
_LONGEST_OVERHANG = 10
_MOST_CALIBRATION_ROWS = 20_000
_SOUNDLESS = {
    MISSING: "have no audio file",
    UNREADABLE: "have an unreadable audio file",
    SILENT: "are silent",
}


class TimedRecipe(SoundRecipe):
    """A system that gives a row for each frame of a recording."""

    hop: ClassVar[float] = 0.5  # seconds from one point to the next

    @cached_property
    def grid(self) -> Grid:
        """The points of all recordings."""
        return Grid(self.clips, self.hop)

    @cached_property
    def frames(self) -> Frames:
        """The frames of all recordings."""
        return Frames(self.task.frames, self.task.starts, self.task.steps)

    def audio_report(self) -> list[str]:
        return self.clips.report(self.task.ids, besides=_SOUNDLESS)

    def ratings(self, rows: Ints) -> tuple[Soft, Ints]:
        """For all rows, the labels of those among these that can be used; and their recordings."""
        task = self.task
        rows = rows[(self.usable_rows() & task.labelled)[rows]]
        if not len(rows):
            cause = "No training recording, or none to validate on, has both labels and sound"
            raise Refusal(Problem("no_audio", cause), *self.clips.problems(task.ids))
        wanted = np.full((task.row_count, task.outputs.count), np.nan, np.float32)
        wanted[rows] = task.outputs.encode(task.labels[:, rows])
        return wanted, np.unique(task.item_of_row[rows])

    def delayed_ridge(self, features: Features, grid: Grid) -> DelayedRidge:
        """A head for features on a grid, with the best of `DELAYS`."""

        def pieces(labels: Soft, recordings: Ints) -> Iterator[tuple[Tensor, Tensor]]:
            for shard, block in features.blocks(grid.shards_of(recordings)):
                recording, points = grid.locate(shard)
                wanted = self.frames.at(labels, recording, grid.times(points)[:, None] + DELAYS)
                rated = ~np.isnan(wanted).all(axis=(1, 2))
                yield _by_layer(block)[torch.from_numpy(rated)], torch.from_numpy(wanted[rated])

        splits = self.task.learning, self.task.held_out
        return fit_delayed_ridge(*(partial(pieces, *self.ratings(rows)) for rows in splits))

    def finish_points(
        self, model: Model, estimates: Soft, delay: float, chosen: dict[str, Any], **more: Any
    ) -> Fit:
        """`finish`, from estimates at all points by a model that was trained with this delay."""
        task = self.task
        for place, fault in self.clips.faults.items():
            if fault in _SOUNDLESS:
                self.leave_out([place], _SOUNDLESS[fault])
        wanted, recordings = self.ratings(task.held_out)
        wanted = wanted[task.rows_of(recordings)]
        on_frames = partial(self.grid.on_frames, estimates, self.frames, recordings)

        def agreement(delay: float, span: float) -> float:
            self.workspace.report("Tuning", 0, 1)
            found = Correlation()
            found.add(torch.from_numpy(on_frames(delay, span)), torch.from_numpy(wanted))
            return float(found.value.mean())

        span = max(_SPANS, key=lambda span: agreement(delay, span))
        delays = [round(float(delay + correction), 1) for correction in _CORRECTIONS]
        timing = {"delay": max(delays, key=lambda one: agreement(one, span)), "smoothing": span}
        step = float(np.median(task.steps))
        every = max(round(_CALIBRATED_EVERY / step), len(wanted) // _MOST_CALIBRATION_ROWS + 1)
        rows = np.flatnonzero(~np.isnan(wanted).all(axis=1))[::every]
        found = calibration_of(on_frames(timing["delay"], span)[rows], wanted[rows], task.outputs)
        model.tensors |= {
            "mixing": torch.tensor(found.mixing),
            "curved": torch.tensor(found.curved),
        }
        model.details |= timing | {"step": step, "outputs": task.outputs.as_json()}
        soft = task.unseen(_soft(model, estimates, self.grid, self.frames))
        more["notes"] = [*more.get("notes", []), *self._overhang_notes()]
        return self.finish(model, soft, chosen=timing | chosen, **more)

    def _overhang_notes(self) -> list[str]:
        task = self.task
        overhangs = task.starts + task.frames * task.steps - self.clips.lengths / RATE
        places = np.flatnonzero((overhangs > _LONGEST_OVERHANG) & self.usable())
        names = listed(task.ids[place] for place in places)
        return [f"These recordings end well before their frames do: {names}."] if names else []

    @classmethod
    def predict(
        cls,
        model: Model,
        files: Sequence[Path],
        options: Options,
        workspace: Workspace,
        track: Track | None,
    ) -> str:
        """On the track's frames for a recording that it has, and else from its start to its end."""
        clips, names = Clips(files, workspace), names_of(files)
        frames = _frames_for(names, clips, model.details["step"], track)
        soft = cls._frame_scores(model, clips, frames, options)
        soft[np.isnan(soft).all(axis=1)] = outputs_of(model).prior
        faults = [clips.faults.get(place) for place in range(len(files))]
        times = np.concatenate([frames.times(recording) for recording in range(len(files))])
        return table_of_frames(model, names, frames.counts, times, soft, faults)

    @classmethod
    def scores_for(
        cls, model: Model, inputs: Inputs, options: Options, workspace: Workspace
    ) -> Soft:
        clips, known = Clips(inputs.files("audio"), workspace), inputs.manifest
        frames = Frames(known.frames, known.starts, known.steps)
        return cls._frame_scores(model, clips, frames, options)

    @classmethod
    def _frame_scores(cls, model: Model, clips: Clips, frames: Frames, options: Options) -> Soft:
        """NaN for a recording without sound."""
        grid = Grid(clips, cls.hop)
        soft = _soft(model, cls.estimates(model, grid, options), grid, frames)
        soundless = [clips.faults.get(place) in _SOUNDLESS for place in range(len(clips.files))]
        soft[np.repeat(soundless, frames.counts)] = np.nan
        return soft

    @classmethod
    @abstractmethod
    def estimates(cls, model: Model, grid: Grid, options: Options) -> Soft:
        """A trained system's, as points by outputs."""


class WindowRecipe(CachedFeatures, TimedRecipe):
    """Ridge regression on the features of the sound around each point."""

    def fit(self, trainer: Trainer) -> Fit:
        head = self.delayed_ridge(self.features, self.grid)
        model = self.model(head.tensors)
        return self.finish_points(
            model,
            estimates_from(self.features, model),
            DELAYS[head.delay],
            {"strength": head.strength},
            parameters=head.tensors["slopes"].numel(),
        )

    def export_features(self, dest: Path) -> bool:
        counts = self.grid.counts
        times = np.concatenate([self.grid.times(range(count)) for count in counts])
        self.features.export(np.repeat(self.task.ids, counts).tolist(), dest, times=times)
        return True


def estimates_from(features: Features, model: Model) -> Soft:
    """Those of a `WindowRecipe`'s head, at all points."""
    parts = [ridge_estimates(_by_layer(block), model.tensors) for _, block in features.blocks()]
    return torch.cat(parts).numpy()


def _by_layer(block: Matrix) -> Tensor:
    return torch.from_numpy(block).view(len(block), -1, block.shape[-1])


def _soft(model: Model, estimates: Soft, grid: Grid, frames: Frames) -> Soft:
    timing = model.details["delay"], model.details["smoothing"]
    rows = grid.on_frames(estimates, frames, range(len(frames.counts)), *timing)
    mixing, curved = (model.tensors[name].numpy() for name in ("mixing", "curved"))
    return Calibration(outputs_of(model), mixing, curved)(rows)


def _frames_for(names: list[str], clips: Clips, step: float, track: Track | None) -> Frames:
    counts = np.ceil(clips.lengths / RATE / step - 1e-6).astype(np.int64)
    frames = Frames(counts, np.zeros(len(names)), np.full(len(names), step))
    if track:
        known, *theirs = frames_of(track, names)
        frames.counts[known], frames.starts[known], frames.steps[known] = theirs
    return frames
