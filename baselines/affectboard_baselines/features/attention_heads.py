"""Run a speech encoder on a clip of any length, and record what its attention heads give out."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_SHARE_OF_LAYERS = 0.75  # those above spell out words, and add nothing on how a voice sounds


class AttentionHeads:
    """An encoder's lower layers.

    Calling it gives their attention heads' outputs, as layers by frames by units.
    """

    def __init__(self, model: Any, device: torch.device, dtype: torch.dtype) -> None:
        layers = model.encoder.layers
        del layers[math.ceil(_SHARE_OF_LAYERS * len(layers)) :]
        encoder = model.encoder if model.config.model_type == "whisper" else model
        self.model = encoder.to(device, dtype)
        self.outputs = outputs = list[Tensor]()
        for name, module in layers.named_modules():
            if name.endswith(".out_proj"):
                module.register_forward_pre_hook(lambda _, given: outputs.append(given[0]))

    @torch.inference_mode()
    def __call__(self, given: Tensor) -> Tensor:
        model, given = self.model, given.to(self.model.device, self.model.dtype)
        self.outputs.clear()
        if model.config.model_type == "whisper":
            # Its own forward pass insists on 30 s, which is mostly padding for a vocal burst.
            state = functional.gelu(model.conv2(functional.gelu(model.conv1(given)))).mT
            state = state + model.embed_positions.weight[: state.shape[1]]
            for layer in model.layers:
                state = layer(state, None)
        else:
            model(given)
        return torch.cat(self.outputs).float()
