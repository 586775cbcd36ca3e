"""End2You with an output for each 0.1 s, which learns from pieces of recordings."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats

from ...devices import generator, pick_device
from ...features.bands import Bands
from ...heads.objectives import Objective, objective_of
from ...media.decoding import RATE
from ...media.grid import Grid
from ...model import Model
from ...options import Options
from ...outputs import NUMBERS, Outputs, Soft
from ...recipes.recipe import Fit
from ...recipes.windows import DELAYS, TimedRecipe
from ...training.trainer import Tick, Trainer
from . import End2YouSettings
from .averaged import AveragedLearner, best_of_seeds
from .network import FRAME, Emo18Lstm, framed, trained

_PIECE = 50  # frames
_KEPT = _PIECE // 2  # in prediction, so that each output has heard at least as many before it
_ROUGH_SPAN = 1  # seconds of smoothing, while epochs are compared


class Emo18Sequences(Emo18Lstm):
    """The same layers, read at every frame."""

    def forward(self, frames: Tensor, counts: list[int]) -> Tensor:
        """A row for each frame, of pieces that are all as long."""
        return self.read(self.encode(frames).unflatten(0, (len(counts), -1))).flatten(0, 1)


def piece_loss(objective: Objective, outputs: Outputs, given: Tensor, wanted: Tensor) -> Tensor:
    """For numbers, one minus their concordance over the batch. Other outputs keep their loss."""
    forms = [block.form for block in outputs.blocks for _ in block.names]
    numbers = torch.tensor([form == NUMBERS for form in forms], device=wanted.device)
    discord = 1 - _concordance(given[:, numbers], wanted[:, numbers])
    others = objective.mean_loss(given, wanted.masked_fill(numbers, torch.nan))
    return discord.sum() / len(objective.targets) + others


def _concordance(estimates: Tensor, wanted: Tensor) -> Tensor:
    known, labels = ~wanted.isnan(), wanted.nan_to_num()
    shares = known / known.sum(0).clamp(min=1)
    centre, level = (shares * estimates).sum(0), (shares * labels).sum(0)
    covariance = (shares * (estimates - centre) * (labels - level)).sum(0)
    squared_error = (shares * (estimates - labels).square()).sum(0)
    return 2 * covariance / (squared_error + 2 * covariance + 1e-8)


@torch.inference_mode()
def estimates_of(
    network: Emo18Lstm,
    objective: Objective,
    grid: Grid,
    recordings: Iterable[int],
    tick: Callable[[int, int], None],
) -> Soft:
    """For all points, in float32. Those of other recordings are 0."""
    network.eval()
    estimates = torch.zeros(grid.edges[-1], network.head.out_features)
    shards = grid.shards_of(recordings)
    for done, shard in enumerate(shards):
        tick(done, len(shards))
        recording, points = grid.locate(shard)
        first, end = points.start + _KEPT - _PIECE, points.stop + -len(points) % _KEPT
        wave = torch.from_numpy(grid.clips.piece(recording, first * FRAME, end * FRAME))
        encoded = network.encode(wave.view(-1, FRAME).to(network.head.weight.device))
        outputs = network.read(encoded.unfold(0, _PIECE, _KEPT).mT)[:, -_KEPT:].flatten(0, 1)
        estimates[list(shard.places)] = objective.estimates(outputs[: len(points)]).cpu()
    return estimates.numpy()


class _PieceLearner(AveragedLearner):
    def __init__(self, recipe: "End2YouFrames", seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        outputs = recipe.task.outputs
        network = Emo18Sequences(outputs.count, seed)
        for block in outputs.blocks:
            if block.form == NUMBERS:
                # Far from the labels' mean, concordance has hardly a slope.
                network.head.bias.data[block.columns] = torch.tensor(outputs.prior[block.columns])
        loss = partial(piece_loss, recipe.objective, outputs)
        super().__init__(network.to(recipe.device), loss, recipe.settings)
        self.labels, self.recordings = recipe.ratings(recipe.task.learning)

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        random, clips = generator(self.seed, epoch), self.recipe.clips
        offset = int(torch.randint(_PIECE, (), generator=random))
        pieces = [
            (recording, first)
            for recording in self.recordings
            for first in range(-offset, self.recipe.grid.counts[recording], _PIECE)
            if not np.isnan(self._wanted(recording, first)).all()
        ]
        batches = torch.randperm(len(pieces), generator=random).split(self.recipe.settings.batch)
        total = 0.0
        for number, batch in enumerate(batches):
            tick(number / len(batches))
            taken = [pieces[place] for place in batch]
            waves = [clips.piece(one, at * FRAME, (at + _PIECE) * FRAME) for one, at in taken]
            wanted = np.concatenate([self._wanted(*piece) for piece in taken])
            total += len(batch) * self.averaged.step(*framed(waves), torch.from_numpy(wanted))
        return [total / len(pieces)]

    def _wanted(self, recording: int, first: int) -> Soft:
        """NaN where there is no sound, or no label."""
        recipe = self.recipe
        times = recipe.grid.times(range(first, first + _PIECE))
        wanted = recipe.frames.at(self.labels, recording, times + recipe.delay)
        wanted[(times < 0) | (times > recipe.clips.lengths[recording] / RATE)] = np.nan
        return wanted

    def validation_values(self, member: int, tick: Tick) -> Floats:
        recipe, task = self.recipe, self.recipe.task
        grid, recordings = recipe.grid, task.held_out_items
        estimates = estimates_of(
            self.averaged.average, recipe.objective, grid, recordings, lambda *_: tick(1)
        )
        soft = grid.on_frames(estimates, recipe.frames, recordings, recipe.delay, _ROUGH_SPAN)
        return task.outputs.roughly(soft[np.isin(task.rows_of(recordings), task.held_out)])


class End2YouFrames(TimedRecipe):
    settings: End2YouSettings
    hop = FRAME / RATE
    packages = ("av", "soxr")

    @cached_property
    def objective(self) -> Objective:
        return super().objective.linear()

    @cached_property
    def delay(self) -> float:
        """The one to train with. A linear model finds it, since each try would cost a whole run."""
        coarse = Grid(self.clips, TimedRecipe.hop)
        return float(DELAYS[self.delayed_ridge(Bands(coarse), coarse).delay])

    def fit(self, trainer: Trainer) -> Fit:
        self.clips.open_all()
        chosen = {"delay in training": self.delay}
        weights, found = best_of_seeds(partial(_PieceLearner, self), self, trainer)
        model = self.model(weights)
        estimates = _estimates(model, self.grid, self.unseen_items(), self.device)
        return self.finish_points(model, estimates, self.delay, chosen, **found)

    @classmethod
    def estimates(cls, model: Model, grid: Grid, options: Options) -> Soft:
        grid.clips.open_all()
        return _estimates(model, grid, range(len(grid.files)), pick_device(options.device))


def _estimates(model: Model, grid: Grid, recordings: Iterable[int], device: torch.device) -> Soft:
    report = partial(grid.workspace.report, "Predicting")
    return estimates_of(trained(model, device), objective_of(model), grid, recordings, report)
