"""Train an encoder's upper layers."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from affectboard_scoring.contract.arrays import Floats

from ...devices import generator
from ...heads.examples import Examples
from ...model import Tensors, prefixed
from ...training.adam import Adam
from ...training.trainer import Learner, Tick
from . import FinetunedTextSettings
from .network import UpperLayers

WARM_UP = 0.1  # the share of all steps in which the rate rises
HEAD_BOOST = 10  # the head starts from nothing, so its rate is this much higher
LARGEST_GRADIENT = 1.0


class LayerLearner(Learner):
    def __init__(
        self,
        network: UpperLayers,
        texts: Sequence[Tensor],
        examples: Examples,
        settings: FinetunedTextSettings,
        seed: int,
    ) -> None:
        """`texts` holds the frozen layers' output for each of the task's items."""
        self.network, self.texts, self.examples = network, texts, examples
        self.settings, self.seed = settings, seed
        parts = (network.layers, network.head)
        self.adams = [Adam(dict(part.named_parameters()), settings.rate) for part in parts]

    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        random = generator(self.seed, epoch)
        batches = torch.randperm(len(self.examples.rows), generator=random).split(
            self.settings.batch
        )
        steps, total = self.settings.epochs * len(batches), 0.0
        self.network.train()
        device = self.network.head.weight.device
        with torch.random.fork_rng([] if device.type == "cpu" else [device]):
            torch.manual_seed(random.initial_seed())  # dropout draws from the global stream
            for number, batch in enumerate(batches):
                tick(number / len(batches))
                total += self._step(batch, _rate_share((epoch - 1) * len(batches) + number, steps))
        return [total / len(batches)]

    def _step(self, batch: Tensor, rate_share: float) -> float:
        examples = self.examples
        outputs = self.network([self.texts[row] for row in examples.rows[batch].tolist()])
        loss = examples.objective.mean_loss(outputs, examples.wanted[batch].to(outputs.device))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), LARGEST_GRADIENT, foreach=True)
        for adam, boost in zip(self.adams, (1, HEAD_BOOST), strict=True):
            adam.rate = self.settings.rate * boost * rate_share
            adam.step([one.grad for one in adam.weights.values() if one.grad is not None])
        self.network.zero_grad()
        return loss.item()

    def validation_values(self, member: int, tick: Tick) -> Floats:
        texts = [self.texts[row] for row in self.examples.validation.tolist()]
        return self.examples.objective.decode(self.network.outputs(texts, lambda done: tick(1)))

    def weights(self, member: int) -> Tensors:
        return dict(self.network.state_dict())

    def state(self) -> Tensors:
        state = prefixed("weights", self.weights(0))
        for number, adam in enumerate(self.adams):
            state |= prefixed(f"adam-{number}", adam.state())
        return state


def _rate_share(step: int, steps: int) -> float:
    rising = math.ceil(WARM_UP * steps)
    return min((step + 1) / rising, (steps - step) / max(steps - rising, 1))
