"""An encoder's upper layers with a linear head, and the frozen layers' outputs that feed them.

A batch's texts lie end to end, so nothing is spent on padding.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.problems import listed

from ...features.encoders import encoder_digest
from ...features.text_cache import TextCache
from ...features.text_model import TOKENS_AT_ONCE, TextModel, fast_products
from ...workspace import Workspace

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "electra")  # whose layers are alike


class UpperLayers(nn.Module):
    def __init__(self, encoder: TextModel, layers: int, outputs: int) -> None:
        """Takes the layers out of `encoder`, which keeps the lower ones, frozen."""
        super().__init__()
        model = encoder.model
        if model.config.model_type not in _FAMILIES or len(model.encoder.layer) < 2:
            cause = f"An encoder of the type {model.config.model_type} cannot be fine-tuned"
            fix = f"Name one of several layers and the type {listed(_FAMILIES, 5)}."
            raise Refusal(Problem("bad_encoder", cause, fix))
        # One layer always stays below, so that the encoder still gives layers' outputs.
        frozen = max(1, len(model.encoder.layer) - layers)
        self.layers = model.encoder.layer[frozen:]
        model.encoder.layer = model.encoder.layer[:frozen]
        encoder.freeze()
        self.attention_heads = model.config.num_attention_heads
        self.head = nn.Linear(model.config.hidden_size, outputs, device=encoder.device)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        """Texts by outputs, from each text's tokens by width."""
        lengths = [len(text) for text in texts]
        tokens = torch.cat(list(texts)).to(self.head.weight.device).float()
        with fast_products(tokens.device):
            for layer in self.layers:
                attended = self._attended(layer.attention.self, tokens, lengths)
                tokens = layer.attention.output(attended, tokens)
                tokens = layer.output(layer.intermediate(tokens), tokens)
        return self.head(torch.stack([text.mean(0) for text in tokens.float().split(lengths)]))

    def _attended(self, attention: Any, tokens: Tensor, lengths: list[int]) -> Tensor:
        """Each text attends to itself alone."""
        parts = [
            getattr(attention, part)(tokens)
            .view(1, len(tokens), self.attention_heads, -1)
            .transpose(1, 2)
            .split(lengths, 2)
            for part in ("query", "key", "value")
        ]
        dropout = attention.dropout.p if self.training else 0
        attended = [
            functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
            for query, key, value in zip(*parts, strict=True)
        ]
        return torch.cat([text[0].transpose(0, 1) for text in attended]).flatten(1)

    @torch.no_grad()
    def outputs(self, texts: Sequence[Tensor], tick: Callable[[int], None]) -> Tensor:
        """Without dropout. `tick` is told how many texts are done."""
        self.eval()
        batch_of = np.cumsum([len(text) for text in texts]) // TOKENS_AT_ONCE
        found, done = [], 0
        for size in np.unique(batch_of, return_counts=True)[1].tolist():
            tick(done)
            found.append(self(texts[done : done + size]).cpu())
            done += size
        return torch.cat(found)


def split_encoder(
    name: str,
    layers: int,
    outputs: int,
    texts: Sequence[str],
    device: torch.device,
    workspace: Workspace,
) -> tuple[UpperLayers, list[Tensor]]:
    """The upper layers, and what the others make of each text: its tokens by width."""
    encoder = TextModel(name, device, workspace)
    network = UpperLayers(encoder, layers, outputs)

    def encode(missing: list[str]) -> Iterator[tuple[list[int], Tensor]]:
        return ((places, found[-1].half()) for places, found in encoder.layers(missing))

    key = f"tokens-{encoder_digest(name, workspace)}-{len(encoder.model.encoder.layer)}"
    return network, TextCache(key, workspace.local, workspace).matrices(texts, encode)
