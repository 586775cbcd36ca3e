"""The audio recipes as the obvious PyTorch code.

The benchmarks time it, and the tests compare with it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from affectboard_baselines.media.decoding import Wave
from affectboard_baselines.model import Tensors
from affectboard_baselines.systems.end2you.network import Emo18Lstm


def feature_network(inputs: int, outputs: int, weights: Tensors | None = None) -> nn.Sequential:
    network = nn.Sequential(
        *(nn.Linear(inputs, 128), nn.LayerNorm(128), nn.LeakyReLU()),
        *(nn.Linear(128, 64), nn.LayerNorm(64), nn.LeakyReLU()),
        *(nn.Linear(64, 32), nn.LeakyReLU(), nn.Linear(32, outputs)),
    )
    if weights:
        for parameter, value in zip(network.parameters(), weights.values(), strict=True):
            parameter.data.copy_(value.view_as(parameter))
    return network


def feature_epoch(
    network: nn.Module, adam: torch.optim.Adam, features: Tensor, labels: Tensor, order: Tensor
) -> None:
    for batch in order.split(8):
        adam.zero_grad()
        nn.functional.mse_loss(network(features[batch]).sigmoid(), labels[batch]).mul(
            labels.shape[1]
        ).backward()
        adam.step()


class PlainEnd2You(nn.Module):
    def __init__(self, like: Emo18Lstm) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(
                nn.Conv1d(1, 64, 8, padding=3),
                nn.BatchNorm1d(64),
                nn.LeakyReLU(0.1),
                nn.MaxPool1d(10),
            ),
            *(
                nn.Conv1d(64, 128, 6, padding=2),
                nn.BatchNorm1d(128),
                nn.LeakyReLU(0.1),
                nn.MaxPool1d(8),
            ),
            *(
                nn.Conv1d(128, 256, 6, padding=2),
                nn.BatchNorm1d(256),
                nn.LeakyReLU(0.1),
                nn.MaxPool1d(8),
            ),
        )
        self.lstm = nn.LSTM(512, 256, num_layers=2, batch_first=True)
        self.head = nn.Linear(256, like.head.out_features)
        self.load_state_dict(dict(zip(self.state_dict(), like.state_dict().values(), strict=True)))

    def forward(self, waves: Sequence[Wave]) -> Tensor:
        padded = nn.utils.rnn.pad_sequence(
            [torch.from_numpy(wave) for wave in waves], batch_first=True
        )
        frames = nn.functional.pad(padded, (0, -padded.shape[1] % 1600)).view(-1, 1, 1600)
        states, _ = self.lstm(self.blocks(frames).view(len(waves), -1, 512))
        return self.head(states[range(len(waves)), [(len(wave) - 1) // 1600 for wave in waves]])


def end2you_step(
    network: PlainEnd2You, adam: torch.optim.Adam, waves: Sequence[Wave], labels: Tensor
) -> None:
    adam.zero_grad()
    nn.functional.mse_loss(network(waves), labels).backward()
    nn.utils.clip_grad_norm_(network.parameters(), 5)
    adam.step()
