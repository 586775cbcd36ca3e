"""Run a speech encoder on clips of any length, and record what its attention heads give out.

The clips of a batch are laid end to end, so that each layer's products are few and large. Only
the convolutions and the attention look beyond one frame, and they see one clip at a time. So no
clip can affect another.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

ROWS_AT_ONCE = 1_024  # frames; more gain nothing on a processor, and leave its cache
_SHARE_OF_LAYERS = 0.75  # those above spell out words, and add nothing on how a voice sounds
# Kernels are compiled for each shape, and those for small or odd ones round differently.
_FEWEST_ROWS, _ROWS_IN_STEPS_OF = 256, 64
_SIZES_PER_DOUBLING = 8  # of a convolution's input


class AttentionHeads:
    """An encoder's lower layers. It takes the model apart."""

    def __init__(self, model: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.is_whisper = model.config.model_type == "whisper"
        self.device, self.dtype = device, dtype
        self.layers = model.encoder.layers
        del self.layers[math.ceil(_SHARE_OF_LAYERS * len(self.layers)) :]
        self.model = (model.encoder if self.is_whisper else model).to(device, dtype)
        self.convolve = {
            module: _Convolution(module)
            for module in self.model.modules()
            if isinstance(module, nn.Conv1d)
        }
        name = "self_attn" if self.is_whisper else "attention"
        self.attentions = [_AttentionByClip(getattr(layer, name)) for layer in self.layers]
        for layer, attention in zip(self.layers, self.attentions, strict=True):
            setattr(layer, name, attention)
        # Nothing reads what follows the last heads.
        self.attentions[-1].stock.out_proj = nn.Identity()
        for name in ("fc1", "fc2") if self.is_whisper else ("feed_forward",):
            setattr(self.layers[-1], name, nn.Identity())
        if device.type == "cpu" and dtype == torch.bfloat16 and _can_pack_bfloat16():
            self.pack()

    def pack(self) -> None:
        """Put the weights into the processor's own order now, and not at every product."""
        for name, module in list(self.layers.named_modules()):
            if isinstance(module, nn.Linear):
                self.layers.set_submodule(name, _PackedLinear(module))

    @torch.inference_mode()
    def __call__(self, clips: Sequence[Tensor]) -> list[Tensor]:
        """For each clip's input, its heads' outputs as layers by frames by units."""
        embed = self._whisper_frames if self.is_whisper else self._waveform_frames
        frames = [embed(clip.to(self.device, self.dtype)) for clip in clips]
        lengths = [len(clip) for clip in frames]
        state = _filled(torch.cat(frames))[None]
        heads = state.new_zeros(len(self.layers), *state.shape[1:])
        for layer, attention, recorded in zip(self.layers, self.attentions, heads, strict=True):
            attention.lengths, attention.heads = lengths, recorded
            state = layer(state, None)
        return list(heads[:, : sum(lengths)].split(lengths, 1))

    def _whisper_frames(self, spectrum: Tensor) -> Tensor:
        """Its own forward pass insists on 30 s, which is mostly padding for a vocal burst."""
        state = functional.gelu(self.convolve[self.model.conv1](spectrum.T))
        state = functional.gelu(self.convolve[self.model.conv2](state))
        return state + self.model.embed_positions.weight[: len(state)]

    def _waveform_frames(self, wave: Tensor) -> Tensor:
        state = wave[:, None]
        for block in self.model.feature_extractor.conv_layers:
            state = self.convolve[block.conv](state)
            norm = getattr(block, "layer_norm", None)
            if isinstance(norm, nn.GroupNorm):
                state = _as_rows(norm(_as_image(state)))
            elif norm:
                state = norm(state)
            state = block.activation(state)
        projected = self.model.feature_projection(state[None])
        state = (projected[0] if isinstance(projected, tuple) else projected)[0]
        positions = self.model.encoder.pos_conv_embed
        norm = getattr(positions, "batch_norm", None)
        near = self.convolve[positions.conv](norm(state) if norm else state)
        state = state + positions.activation(near[: len(state)])
        if not self.model.config.do_stable_layer_norm:
            state = self.model.encoder.layer_norm(state)
        return state


class _AttentionByClip(nn.Module):
    """Stands in for a layer's attention, and keeps each frame to those of its own clip."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.stock = stock
        self.lengths: list[int] = []
        self.heads = torch.empty(0)  # frames by units, which a call fills in

    def forward(self, hidden_states: Tensor, **unused: Any) -> tuple[Tensor, None]:
        stock = self.stock
        parts = [part(hidden_states[0]) for part in (stock.q_proj, stock.k_proj, stock.v_proj)]
        by_clip = [
            rows[: sum(self.lengths)]
            .view(1, -1, stock.num_heads, stock.head_dim)
            .transpose(1, 2)
            .split(self.lengths, 2)
            for rows in (*parts, self.heads)
        ]
        for queries, keys, values, heads in zip(*by_clip, strict=True):
            heads.copy_(functional.scaled_dot_product_attention(queries, keys, values))
        return stock.out_proj(self.heads[None]), None


def _can_pack_bfloat16() -> bool:
    return bool(
        torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


class _PackedLinear(nn.Module):
    """A `Linear` by the two operations that torch's compiler puts in its place."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), ROWS_AT_ONCE)
        self.bias = linear.bias

    def forward(self, rows: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, "none", [], "")


class _Convolution:
    """A `Conv1d` on frames by channels. Only 2D operations have that quicker layout."""

    def __init__(self, conv: Any) -> None:
        self.weight = conv.weight.detach()[:, :, None].contiguous(memory_format=torch.channels_last)
        self.bias, self.groups = conv.bias, conv.groups
        self.kernel, self.stride = conv.kernel_size[0], conv.stride[0]
        self.padding = conv.padding[0]

    def __call__(self, state: Tensor) -> Tensor:
        count = (len(state) + 2 * self.padding - self.kernel) // self.stride + 1
        # Lengths are rounded up to a few, and what the added silence gives is cut off again.
        step = max(1, 2 ** (count.bit_length() - 1) // _SIZES_PER_DOUBLING)
        needed = (count + -count % step - 1) * self.stride + self.kernel
        state = functional.pad(state, (0, 0, self.padding, needed - self.padding - len(state)))
        made = functional.conv2d(
            _as_image(state), self.weight, self.bias, (1, self.stride), groups=self.groups
        )
        return _as_rows(made)[:count]


def _as_image(rows: Tensor) -> Tensor:
    return rows.contiguous()[None, None].permute(0, 3, 1, 2)


def _as_rows(image: Tensor) -> Tensor:
    return image[0, :, 0].T


def _filled(rows: Tensor) -> Tensor:
    extra = max(_FEWEST_ROWS - len(rows), -len(rows) % _ROWS_IN_STEPS_OF)
    return functional.pad(rows, (0, 0, 0, extra))
