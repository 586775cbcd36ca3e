"""What a speech encoder's attention heads give out, pooled over a clip or at points in time."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from affectboard_scoring import Problem, Refusal

from ..devices import has_bfloat16
from ..media.clips import Clips
from ..media.decoding import RATE, Wave
from ..media.grid import Grid
from ..media.shards import Shard
from ..workspace import Workspace
from .attention_heads import ROWS_AT_ONCE, AttentionHeads
from .cached import Features, Matrix
from .encoders import encoder_digest, load_encoder, pinned

_LONGEST_PIECE = 30 * RATE  # all that Whisper has positions for
_SAMPLES_PER_FRAME = 320
_BATCHES_ON_A_GPU = 16  # how many of a processor's batches make one there
_ARCHITECTURES = ("whisper", "wav2vec2", "hubert")
# A recording is heard 10 s at a time, of which the first and last second are only context.
_KEPT, _CONTEXT = 8 * RATE, RATE


class SpeechEncoder:
    """It is loaded when it is first used."""

    def __init__(self, name: str, device: Callable[[], torch.device], workspace: Workspace) -> None:
        self.name, self.device, self.workspace = pinned(name, workspace), device, workspace
        self.digest = encoder_digest(self.name, workspace)

    def states(self, waves: Iterable[Wave]) -> Iterator[Tensor]:
        """For each wave of up to 30 s, its heads' outputs as layers by frames by units."""
        heads, extractor = self._loaded
        most = ROWS_AT_ONCE * (1 if heads.device.type == "cpu" else _BATCHES_ON_A_GPU)
        for batch in _batches(waves, most * _SAMPLES_PER_FRAME):
            # One by one, since an extractor's padding would change a clip's last frames.
            given = [
                extractor(wave, sampling_rate=RATE, padding="longest", return_tensors="pt")
                for wave in batch
            ]
            for state in heads([one[extractor.model_input_names[0]][0] for one in given]):
                yield state.float()

    @cached_property
    def _loaded(self) -> tuple[AttentionHeads, Any]:
        model, extractor = load_encoder(self.name, "AutoFeatureExtractor", self.workspace)
        if model.config.model_type not in _ARCHITECTURES:
            cause = f"The encoder {self.name} is a {model.config.model_type} model"
            fix = "Give a Whisper, wav2vec 2.0 or HuBERT model."
            raise Refusal(Problem("no_encoder", cause, fix))
        device = self.device()
        dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        return AttentionHeads(model, device, dtype), extractor


def _batches(waves: Iterable[Wave], samples: int) -> Iterator[list[Wave]]:
    """Each ends with the wave that brings it to this many samples."""
    batch: list[Wave] = []
    for wave in waves:
        batch.append(wave)
        if sum(map(len, batch)) >= samples:
            yield batch
            batch = []
    if batch:
        yield batch


class SpeechEmbeddings(Features):
    """For each layer, the mean and deviation over time, where louder frames count for more.

    In half precision.
    """

    def __init__(self, clips: Clips, encoder: SpeechEncoder) -> None:
        super().__init__(clips, f"heads-{encoder.digest[:12]}")
        self.clips, self.encoder = clips, encoder

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        self.clips.open(shard, tick)
        states = self.encoder.states(
            piece for place in shard.places for piece in _pieces(self.clips[place])
        )
        for place in shard.places:
            wave = self.clips[place]
            yield pooled(torch.cat([next(states) for _ in _pieces(wave)], 1), wave)

    def names(self, shape: tuple[int, ...]) -> list[str]:
        return _names(shape[0], ("mean", "std"), shape[1] // 2)


def _pieces(wave: Wave) -> list[Wave]:
    return np.array_split(wave, math.ceil(len(wave) / _LONGEST_PIECE))


def pooled(states: Tensor, wave: Wave) -> Matrix:
    """Each layer's mean and deviation over time, in which louder moments weigh more."""
    squares = torch.from_numpy(wave)[None].square()
    power = functional.adaptive_avg_pool1d(squares, states.shape[1])[0]
    weights = functional.normalize((power + 1e-12) ** 0.25, p=1, dim=0).to(states.device)
    mean = weights @ states
    deviation = (weights @ (states - mean[:, None]).square()).sqrt()
    return torch.cat([mean, deviation], 1).half().cpu().numpy()


class SpeechOverTime(Features):
    """For each layer, the mean over each step of a grid, in half precision."""

    def __init__(self, grid: Grid, encoder: SpeechEncoder) -> None:
        super().__init__(grid, f"timed-heads-{encoder.digest[:12]}")
        self.grid, self.encoder = grid, encoder

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        recording, points = self.grid.open(shard, tick)
        hop = self.grid.hop
        kept, context = _KEPT // hop, _CONTEXT // hop
        parts = [points[first : first + kept] for first in range(0, len(points), kept)]
        waves = (
            self.grid.clips.piece(
                recording, (part.start - context) * hop, (part.stop + context) * hop
            )
            for part in parts
        )
        for part, states in zip(parts, self.encoder.states(waves), strict=True):
            means = functional.adaptive_avg_pool1d(states.mT, len(part) + 2 * context)
            yield from means[:, :, context:-context].permute(2, 0, 1).half().cpu().numpy()

    def names(self, shape: tuple[int, ...]) -> list[str]:
        return _names(shape[0], ("mean",), shape[1])


def _names(layers: int, pools: tuple[str, ...], units: int) -> list[str]:
    return [
        f"layer{layer + 1}_{pool}_{unit}"
        for layer in range(layers)
        for pool in pools
        for unit in range(units)
    ]
