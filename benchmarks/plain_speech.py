"""A speech encoder's stock layers on one clip at a time, as release 0.1.0 ran them."""

import math

import torch
from torch.nn import functional


class PlainHeads:
    """Calling it on a clip's input gives its heads' outputs, as layers by frames by units."""

    def __init__(self, model, dtype=torch.float32):
        layers = model.encoder.layers
        del layers[math.ceil(0.75 * len(layers)) :]
        self.is_whisper = model.config.model_type == "whisper"
        self.model = (model.encoder if self.is_whisper else model).to(dtype)
        self.outputs = []
        for name, module in layers.named_modules():
            if name.endswith(".out_proj"):
                module.register_forward_pre_hook(lambda _, given: self.outputs.append(given[0]))

    @torch.inference_mode()
    def __call__(self, clip):
        model, given = self.model, clip[None].to(self.model.dtype)
        self.outputs.clear()
        if self.is_whisper:
            state = functional.gelu(model.conv2(functional.gelu(model.conv1(given)))).mT
            state = state + model.embed_positions.weight[: state.shape[1]]
            for layer in model.layers:
                state = layer(state, None)
        else:
            model(given)
        return torch.cat(self.outputs).float()
