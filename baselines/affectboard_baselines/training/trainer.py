"""The loop over epochs that all networks share: validation, early stopping and checkpoints."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from affectboard_scoring.contract.arrays import Floats

from ..model import Model, Tensors, prefixed
from ..task import Judge
from ..workspace import Workspace
from .seeds import Seed

Tick = Callable[[float], None]  # takes the share of the epoch that is done


class Learner(ABC):
    """One or more networks that take their epochs together."""

    @abstractmethod
    def train_epoch(self, epoch: int, members: list[int], tick: Tick) -> list[float]:
        """Train these members for one epoch, and return the mean loss of each."""

    @abstractmethod
    def validation_values(self, member: int, tick: Tick) -> Floats:
        """A member's predictions for the task's `held_out` rows, as targets by rows."""

    @abstractmethod
    def weights(self, member: int) -> Tensors:
        """What a member needs to predict, as it stands now."""

    @abstractmethod
    def state(self) -> Tensors:
        """The very tensors that training changes, the optimiser's included.

        Resuming copies into them.
        """

    def may_keep(self, values: Floats) -> bool:
        """Whether an epoch with these validation predictions may be the one that is kept."""
        return True


class Trainer:
    """Trains a run's learners one after another, and picks up where an earlier attempt stopped."""

    def __init__(self, workspace: Workspace, fingerprint: str) -> None:
        self.workspace = workspace
        self.fingerprint = fingerprint
        self.resumed = False
        self.learners = 1  # how many the recipe will train, for the estimate of the time left
        self._keys: list[str] = []
        self._saved_at = time.monotonic()

    def train(
        self,
        learner: Learner,
        names: list[str],
        judge: Judge,
        epochs: int,
        patience: int | None = None,
    ) -> list[Seed]:
        """Train a member for each name. Each seed keeps the weights of its best epoch."""
        from ..devices import training_mode  # a system without epochs may need no torch

        seeds = self._resume(learner) or [Seed(name) for name in names]
        with training_mode():
            while members := _unfinished(seeds, epochs, patience):
                epoch = len(seeds[members[0]].curve) + 1
                tick = self._ticker(epoch, epochs)
                losses = learner.train_epoch(epoch, members, tick)
                for member, loss in zip(members, losses, strict=True):
                    seed = seeds[member]
                    values = learner.validation_values(member, tick)
                    score = judge.score(values)
                    loss_or_none = loss if math.isfinite(loss) else None
                    seed.curve.append({"epoch": epoch, "loss": loss_or_none, "validation": score})
                    better = judge.merit(score) > judge.merit(seed.validation)
                    if better and learner.may_keep(values):
                        weights = learner.weights(member)
                        seed.validation, seed.best_epoch = score, epoch
                        seed.weights = {name: one.cpu().clone() for name, one in weights.items()}
                if not _unfinished(seeds, epochs, patience):
                    self._save(seeds, {})
                elif time.monotonic() - self._saved_at >= self.workspace.checkpoint_seconds:
                    self._save(seeds, learner.state())
        return seeds

    def once(self, work: Callable[[], Model]) -> Model:
        """For a part of the training that has no epochs."""
        if (done := self._next_checkpoint()) is None:
            done = work()
            self.workspace.shared.put(self._keys[-1], done.to_bytes())
        return done

    def forget(self) -> None:
        """Delete the checkpoints."""
        for key in self._keys:
            self.workspace.shared.delete(key)

    def _next_checkpoint(self) -> Model | None:
        self._keys.append(f"checkpoints/{self.fingerprint}-{len(self._keys)}.safetensors")
        checkpoint = Model.from_bytes(self.workspace.shared.get(self._keys[-1]))
        self.resumed |= checkpoint is not None
        return checkpoint

    def _ticker(self, epoch: int, epochs: int) -> Tick:
        before = (len(self._keys) - 1) * epochs + epoch - 1
        total = 100 * epochs * max(self.learners, len(self._keys))
        return lambda share: self.workspace.report("Training", int(100 * (before + share)), total)

    def _save(self, seeds: list[Seed], state: Tensors) -> None:
        tensors = prefixed("state", state)
        for place, seed in enumerate(seeds):
            tensors |= prefixed(f"best-{place}", seed.weights)
        checkpoint = Model(tensors, {"seeds": [seed.as_dict() for seed in seeds]})
        self.workspace.shared.put(self._keys[-1], checkpoint.to_bytes())
        self._saved_at = time.monotonic()

    def _resume(self, learner: Learner) -> list[Seed]:
        if (checkpoint := self._next_checkpoint()) is None:
            return []
        state = learner.state()
        for name, saved in checkpoint.part("state").items():
            state[name].detach().copy_(saved)
        plain = checkpoint.details["seeds"]
        return [
            Seed(**seed, weights=checkpoint.part(f"best-{place}"))
            for place, seed in enumerate(plain)
        ]


def _unfinished(seeds: list[Seed], epochs: int, patience: int | None) -> list[int]:
    def last_epoch(seed: Seed) -> int:
        if patience is None or not seed.best_epoch:
            return epochs
        return min(epochs, seed.best_epoch + patience)

    return [place for place, seed in enumerate(seeds) if len(seed.curve) < last_epoch(seed)]
