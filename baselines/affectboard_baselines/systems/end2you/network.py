"""End2You's network: Emo-18 on each frame, then an LSTM over the frames.

It computes what the plain layers would, with less work. Padding frames are never convolved, tensors
stay channels-last, pooling comes before the activation, and the first block never stores its large
output.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...devices import generator
from ...media.decoding import Wave
from ...model import Model

FRAME = 1_600
# In, out, kernel, padding, pool.
BLOCKS = (
    (1, 64, 8, 3, 10),
    (64, 128, 6, 2, 8),
    (128, 256, 6, 2, 8),
)
SLOPE = 0.1
_FRAMES_IN_CACHE = 4
_FRAMES_AT_ONCE = 256


def framed(waves: Sequence[Wave]) -> tuple[Tensor, list[int]]:
    """All clips' frames in a row, and how many each clip has."""
    padded = [np.pad(wave, (0, -len(wave) % FRAME)) for wave in waves]
    counts = [len(wave) // FRAME for wave in padded]
    return torch.from_numpy(np.concatenate(padded)).view(-1, FRAME), counts


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, padding: int, pool: int) -> None:
        super().__init__()
        self.conv, self.norm = nn.Conv1d(inputs, outputs, kernel), nn.BatchNorm1d(outputs)
        self.kernel, self.padding, self.pool = kernel, padding, pool

    def forward(self, signal: Tensor) -> Tensor:
        """Frames by channels by 1 by time: only 2D operations have a channels-last form."""
        conv, norm = self.conv, self.norm
        signal = functional.conv2d(
            signal, conv.weight[:, :, None], conv.bias, padding=(0, self.padding)
        )
        signal = functional.batch_norm(
            signal, norm.running_mean, norm.running_var, norm.weight, norm.bias, self.training
        )
        return functional.leaky_relu_(functional.max_pool2d(signal, (1, self.pool)), SLOPE)


class FirstBlock(Block):
    """With one channel, batch norm's statistics follow from those of the kernel's 8 samples."""

    def forward(self, signal: Tensor) -> Tensor:
        norm, kernels, dtype = self.norm, self.conv.weight[:, 0], signal.dtype
        assert (
            norm.running_mean is not None
            and norm.running_var is not None
            and self.conv.bias is not None
        )
        if torch.is_autocast_enabled(signal.device.type):
            dtype = torch.get_autocast_dtype(signal.device.type)
        with torch.autocast(signal.device.type, enabled=False):
            padded = functional.pad(signal, (self.padding, self.padding))
            patches = padded.unfold(1, self.kernel, 1).contiguous()
            mean, variance = norm.running_mean, norm.running_var
            if self.training:
                count = patches.shape[:2].numel()
                centre = patches.sum(1).double().sum(0) / count
                covariance = (patches.mT @ patches).double().sum(0) / count - centre.outer(centre)
                mean = kernels @ centre.float() + self.conv.bias
                variance = (kernels.double() @ covariance * kernels).sum(1).float()
                norm.running_mean.lerp_(mean.detach(), 0.1)
                norm.running_var.lerp_(variance.detach() * count / (count - 1), 0.1)
            scale = norm.weight * (variance + norm.eps).rsqrt()
            shift = norm.bias + scale * (self.conv.bias - mean)
            folded = (kernels.T * scale).to(dtype)
            patches = patches.to(dtype)
            pooled = _ConvolveAndPool.apply(patches, folded, self.pool)  # type: ignore[no-untyped-call]
            return functional.leaky_relu_(pooled.add_(shift.to(dtype)[:, None, None]), SLOPE)


class _ConvolveAndPool(torch.autograd.Function):
    """A few frames at a time, so that the output before pooling stays in the processor's cache."""

    @staticmethod
    def forward(context: Any, patches: Tensor, kernels: Tensor, pool: int) -> Tensor:
        chunks = patches.split(_FRAMES_IN_CACHE if patches.is_cpu else len(patches))
        parts = [
            functional.max_pool2d_with_indices((chunk @ kernels).mT[:, :, None], (1, pool))
            for chunk in chunks
        ]
        context.chunks, context.winners = chunks, [winners for _, winners in parts]
        return torch.cat([pooled for pooled, _ in parts]).contiguous(
            memory_format=torch.channels_last
        )

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, None]:
        (gradient,) = gradients
        sums = []
        spread = gradient.new_empty((*context.chunks[0].shape[:2], gradient.shape[1]))
        parts = gradient.split(len(spread))
        for chunk, winners, part in zip(context.chunks, context.winners, parts, strict=True):
            unpooled = spread[: len(chunk)].zero_()
            unpooled.scatter_(1, winners[:, :, 0].mT, part[:, :, 0].mT)
            sums.append(chunk.flatten(0, 1).T @ unpooled.flatten(0, 1))
        return None, torch.stack(sums).sum(0), None


class Emo18Lstm(nn.Module):
    def __init__(self, outputs: int, seed: int = 0) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            FirstBlock(*BLOCKS[0]), *(Block(*block) for block in BLOCKS[1:])
        )
        self.lstm = nn.LSTM(512, 256, num_layers=2, batch_first=True)
        self.head = nn.Linear(256, outputs)
        random = generator(seed)
        for name, parameter in self.named_parameters():
            if parameter.ndim > 1:
                nn.init.kaiming_uniform_(parameter, generator=random)
            elif "bias" in name:
                nn.init.zeros_(parameter)

    def forward(self, frames: Tensor, counts: list[int]) -> Tensor:
        """A row for each clip, read at its last frame."""
        clips = nn.utils.rnn.pad_sequence(self.encode(frames).split(counts), batch_first=True)
        return self.read(clips)[range(len(counts)), [count - 1 for count in counts]]

    def encode(self, frames: Tensor) -> Tensor:
        """Each frame by itself."""
        parts = [frames] if self.training else frames.split(_FRAMES_AT_ONCE)
        return torch.cat([self.blocks(part).flatten(1) for part in parts]).float()

    def read(self, encoded: Tensor) -> Tensor:
        """The outputs after each frame, as clips by frames by outputs."""
        with torch.autocast(encoded.device.type, enabled=False):
            return self.head(self.lstm(encoded)[0])


def trained(model: Model, device: torch.device) -> Emo18Lstm:
    """The network among a model's tensors."""
    network = Emo18Lstm(len(model.tensors["head.bias"]))
    network.load_state_dict({name: model.tensors[name] for name in network.state_dict()})
    return network.to(device)
