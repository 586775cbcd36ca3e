"""A speech encoder's layers, pooled over time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..devices import has_bfloat16
from ..encoders import encoder_digest, load_encoder
from .clips import Clips
from .decoding import RATE, Wave
from .features import Features, Matrix
from .shards import Shard

_LONGEST_PIECE = 30 * RATE  # all that Whisper has positions for
_LAYER_GROUPS = 4


class Embeddings(Features):
    """The layers in four groups, each as its mean and deviation over time, where louder frames count for more."""

    def __init__(self, clips: Clips, encoder: str, device: Callable[[], torch.device]) -> None:
        self.encoder_digest = encoder_digest(encoder, clips.workspace)
        super().__init__(clips, f"pooled-{self.encoder_digest[:12]}")
        self.clips, self.encoder, self.device = clips, encoder, device

    def vectors(self, shard: Shard, tick: Callable[[], None]) -> Iterator[Matrix]:
        self.clips.open(shard, tick)
        return (self._embed(self.clips[place]) for place in shard.places)

    def names(self, width: int) -> list[str]:
        units = range(width // (2 * _LAYER_GROUPS))
        return [f"group{g}_{pool}_{unit}" for g in range(_LAYER_GROUPS) for pool in ("mean", "std") for unit in units]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model, inputs = load_encoder(self.encoder, "AutoFeatureExtractor", self.workspace)
        model = model.encoder if model.config.model_type == "whisper" else model
        return model.to(self.device(), torch.bfloat16 if has_bfloat16(self.device()) else torch.float32), inputs

    def _embed(self, wave: Wave) -> Matrix:
        model, inputs = self._loaded
        pieces = []
        with torch.inference_mode():
            for piece in np.array_split(wave, -(-len(wave) // _LONGEST_PIECE)):
                given = inputs(piece, sampling_rate=RATE, padding="longest", return_tensors="pt")
                layers = _layers(model, given[model.main_input_name].to(model.device, model.dtype))
                states = torch.cat(layers).float()
                pieces.append(functional.layer_norm(states, states.shape[-1:]))
            states = torch.cat(pieces, 1)
            power = functional.adaptive_avg_pool1d(torch.from_numpy(wave)[None].square(), states.shape[1])[0]
            weights = functional.normalize((power + 1e-12) ** 0.25, p=1, dim=0).to(states.device)
            mean = weights @ states
            deviation = (weights @ (states - mean[:, None]).square()).sqrt()
            pooled = torch.cat([mean, deviation], 1)
            return functional.adaptive_avg_pool1d(pooled.T, _LAYER_GROUPS).T.flatten().cpu().numpy()


def _layers(model: Any, given: Tensor) -> list[Tensor]:
    if model.config.model_type != "whisper":
        return list(model(given, output_hidden_states=True).hidden_states[1:])
    # Whisper's own forward pass insists on 30 s, which is mostly padding for a vocal burst.
    state = functional.gelu(model.conv2(functional.gelu(model.conv1(given)))).mT
    state = state + model.embed_positions.weight[: state.shape[1]]
    return [state := layer(state, None) for layer in model.layers]
