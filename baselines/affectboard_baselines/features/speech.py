"""What a speech encoder's attention heads give out, pooled over time."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from affectboard_scoring import Problem, Refusal

from ..devices import has_bfloat16
from ..media.clips import Clips
from ..media.decoding import RATE, Wave
from ..media.shards import Shard
from .attention_heads import AttentionHeads
from .cached import Features, Matrix
from .encoders import encoder_digest, load_encoder

_LONGEST_PIECE = 30 * RATE  # all that Whisper has positions for
_ARCHITECTURES = ("whisper", "wav2vec2", "hubert")


class SpeechEmbeddings(Features):
    """For each layer, the mean and deviation over time, where louder frames count for more.

    In half precision.
    """

    def __init__(self, clips: Clips, encoder: str, device: Callable[[], torch.device]) -> None:
        self.encoder_digest = encoder_digest(encoder, clips.workspace)
        super().__init__(clips, f"heads-{self.encoder_digest[:12]}")
        self.clips, self.encoder, self.device = clips, encoder, device

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        self.clips.open(shard, tick)
        return (self._embed(self.clips[place]) for place in shard.places)

    def names(self, shape: tuple[int, ...]) -> list[str]:
        layers, units = range(1, shape[0] + 1), range(shape[1] // 2)
        return [
            f"layer{layer}_{pool}_{unit}"
            for layer in layers
            for pool in ("mean", "std")
            for unit in units
        ]

    @cached_property
    def _loaded(self) -> tuple[AttentionHeads, Any]:
        model, extractor = load_encoder(self.encoder, "AutoFeatureExtractor", self.workspace)
        if model.config.model_type not in _ARCHITECTURES:
            cause = f"The encoder {self.encoder} is a {model.config.model_type} model"
            mend = "Give a Whisper, wav2vec 2.0 or HuBERT model."
            raise Refusal(Problem("no_encoder", cause, mend))
        dtype = torch.bfloat16 if has_bfloat16(self.device()) else torch.float32
        return AttentionHeads(model, self.device(), dtype), extractor

    def _embed(self, wave: Wave) -> Matrix:
        heads, extractor = self._loaded
        pieces = np.array_split(wave, math.ceil(len(wave) / _LONGEST_PIECE))
        given = (
            extractor(piece, sampling_rate=RATE, padding="longest", return_tensors="pt")
            for piece in pieces
        )
        states = torch.cat([heads(one[extractor.model_input_names[0]]) for one in given], 1)
        squares = torch.from_numpy(wave)[None].square()
        power = functional.adaptive_avg_pool1d(squares, states.shape[1])[0]
        weights = functional.normalize((power + 1e-12) ** 0.25, p=1, dim=0).to(states.device)
        mean = weights @ states
        deviation = (weights @ (states - mean[:, None]).square()).sqrt()
        return torch.cat([mean, deviation], 1).half().cpu().numpy()
