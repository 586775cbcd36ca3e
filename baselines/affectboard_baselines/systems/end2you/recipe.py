"""End2You with one output for each clip."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats

from ...devices import generator, pick_device
from ...heads.objectives import Objective, objective_of
from ...media.clips import Clips
from ...model import Model
from ...options import Options
from ...outputs import Soft
from ...recipes.audio import AudioRecipe
from ...recipes.recipe import Fit
from ...training.trainer import Tick, Trainer
from . import End2YouSettings
from .averaged import AveragedLearner, best_of_seeds
from .network import Emo18Lstm, framed, trained

_CLIPS_AT_ONCE = 32


@torch.inference_mode()
def outputs_of(
    network: Emo18Lstm, clips: Clips, places: Sequence[int], tick: Callable[[int], None]
) -> Tensor:
    """In float32, whatever the training used.

    Clips of like length go together, which spares the LSTM padding.
    """
    network.eval()
    outputs = torch.empty(len(places), network.head.out_features)
    order = torch.tensor([clips.length(place) for place in places]).argsort(stable=True)
    for number, batch in enumerate(order.split(_CLIPS_AT_ONCE)):
        tick(number * _CLIPS_AT_ONCE)
        frames, counts = framed([clips[places[row]] for row in batch])
        outputs[batch] = network(frames.to(network.head.weight.device), counts).cpu()
    return outputs


class _WaveformLearner(AveragedLearner):
    def __init__(self, recipe: "End2You", seed: int) -> None:
        self.recipe, self.seed = recipe, seed
        examples = recipe.examples()
        self.rows, self.wanted = examples.rows, examples.wanted
        network = Emo18Lstm(self.wanted.shape[1], seed).to(recipe.device)
        super().__init__(network, recipe.objective.mean_loss, recipe.settings)

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        order = torch.randperm(len(self.rows), generator=generator(self.seed, epoch))
        batches, total = order.split(self.recipe.settings.batch), 0.0
        for number, batch in enumerate(batches):
            tick(number / len(batches))
            waves = [self.recipe.clips[place] for place in self.rows[batch].tolist()]
            total += len(batch) * self.averaged.step(*framed(waves), self.wanted[batch])
        return [total / len(order)]

    def validation_values(self, member: int, tick: Tick) -> Floats:
        places = self.recipe.task.held_out.tolist()
        outputs = outputs_of(self.averaged.average, self.recipe.clips, places, lambda done: tick(1))
        return self.recipe.objective.decode(outputs)


class End2You(AudioRecipe):
    settings: End2YouSettings
    revision = 2
    packages = ("av", "soxr")

    @cached_property
    def objective(self) -> Objective:
        return super().objective.linear()

    def fit(self, trainer: Trainer) -> Fit:
        task = self.task
        self.clips.open_all()
        weights, found = best_of_seeds(partial(_WaveformLearner, self), self, trainer)
        model, places = self.model(weights), self.unseen_items()
        soft = np.full((task.row_count, task.outputs.count), np.nan, np.float32)
        soft[places] = _soft(model, self.clips, places.tolist(), self.device)
        return self.finish(model, soft, faithful=True, **found)

    @classmethod
    def clip_scores(cls, model: Model, clips: Clips, options: Options) -> Soft:
        clips.open_all()
        places = range(len(clips.files))
        return _soft(model, clips, places, pick_device(options.device))


def _soft(model: Model, clips: Clips, places: Sequence[int], device: torch.device) -> Soft:
    tick = partial(clips.workspace.report, "Predicting", total=len(places))
    outputs = outputs_of(trained(model, device), clips, places, tick)
    return objective_of(model).estimates(outputs).numpy()
