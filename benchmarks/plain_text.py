"""The text recipes as the obvious dense code.

The benchmarks time it, and the tests compare with it.
"""

from collections import Counter

import numpy as np
import torch
from captum.attr import LRP
from captum.attr._utils.lrp_rules import EpsilonRule
from torch import Tensor, nn

from affectboard_baselines.media.timeline import Timeline
from affectboard_baselines.systems.botw.learner import paper_loss
from affectboard_baselines.systems.botw.network import Network


def counted_frame_by_frame(timeline: Timeline, vocabulary: list[str], delay: float) -> np.ndarray:
    column_of = {word: column for column, word in enumerate(vocabulary)}
    matrix, row = np.zeros((timeline.rows, len(vocabulary)), np.float32), 0
    for words, frames, start in zip(timeline.words, timeline.frames, timeline.starts, strict=True):
        said = list(zip(words.folded, words.times.tolist(), strict=True))
        for frame in range(frames):
            centre = float(start) + frame * timeline.step - delay + 1e-8
            low, high = centre - 3, centre + 3
            for word, count in Counter(word for word, time in said if low < time <= high).items():
                if word in column_of:
                    matrix[row, column_of[word]] = np.log10(count + 1)
            row += 1
    return matrix


def dense_network(
    network: Network, first_dropout: float = 0.25, dropout: float = 0.1
) -> nn.Sequential:
    layers: list[nn.Module] = []
    for place, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        layers += [[], [nn.Dropout(first_dropout)], [nn.ReLU(), nn.Dropout(dropout)]][min(place, 2)]
        layers.append(linear := nn.Linear(*weight.shape))
        linear.load_state_dict({"weight": weight.T, "bias": bias})
    return nn.Sequential(*layers)


def dense_epoch(
    network: nn.Module, adam: torch.optim.Adam, features: Tensor, labels: Tensor, batch: int
) -> None:
    for rows in torch.randperm(len(features)).split(batch):
        given = features[rows]
        adam.zero_grad()
        paper_loss(network(given + 2.5e-6**0.5 * torch.randn_like(given)), labels[rows]).backward()
        adam.step()


def captum_relevance(network: nn.Sequential, features: Tensor, batch: int = 2048) -> Tensor:
    """Captum's LRP with its epsilon rule, which at an epsilon of 1e-9 is LRP-Z."""
    parts = []
    for rows in features.split(batch):
        for layer in network:
            if isinstance(layer, nn.Linear):
                layer.rule = EpsilonRule()
        parts.append(LRP(network.eval()).attribute(rows.clone().requires_grad_()).detach())
    return torch.cat(parts)
