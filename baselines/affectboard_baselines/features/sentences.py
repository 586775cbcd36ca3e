"""A frozen encoder's vectors for texts."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import torch
from torch import Tensor

from ..devices import pick_device
from ..workspace import Workspace
from .encoders import encoder_digest
from .text_cache import TextCache
from .text_model import TextModel

_DEPTHS = (1 / 2, 2 / 3, 5 / 6, 1)  # of the layers that are kept


class SentenceEncoder:
    """Encodes texts, and caches each one's vectors."""

    def __init__(self, name: str, device: str, workspace: Workspace) -> None:
        self.name, self.device, self.workspace = name, device, workspace
        self.digest = encoder_digest(name, workspace)
        self.cache = TextCache(f"texts-{self.digest}", workspace.shared, workspace)

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """Texts by vectors by width, in half precision. There must be a text.

        For some layers, the largest values among a text's tokens; then their means, the last
        layer's last. A mean drowns the one word that matters in a long text.
        """
        return torch.stack(self.cache.matrices(texts, self._encode))

    def _encode(self, texts: list[str]) -> Iterator[tuple[list[int], Tensor]]:
        for places, layers in self._model.layers(texts):
            kept = [layers[round(depth * (len(layers) - 1))] for depth in _DEPTHS]
            pooled = [pool(layer.float(), 1) for pool in (torch.amax, torch.mean) for layer in kept]
            yield places, torch.stack(pooled, 1).half()

    @cached_property
    def _model(self) -> TextModel:
        model = TextModel(self.name, pick_device(self.device), self.workspace)
        model.freeze()
        return model
