"""A pretrained text encoder, run on batches that hold no padding."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from affectboard_scoring import Problem, Refusal

from ..devices import has_bfloat16
from ..workspace import Workspace
from .encoders import load_encoder

Tokens: TypeAlias = list[int]
MOST_TOKENS = 256
TOKENS_AT_ONCE = 2_048
_MOST_CHARACTERS = 20 * MOST_TOKENS  # what lies beyond would only be split to be thrown away


class TextModel:
    """An encoder with its tokenizer. Raises `Refusal` for a model that encodes no text."""

    def __init__(self, name: str, device: torch.device, workspace: Workspace) -> None:
        model, self.tokenizer = load_encoder(name, "AutoTokenizer", workspace)
        if model.main_input_name != "input_ids" or getattr(model.config, "is_encoder_decoder", 0):
            cause = f"{name} is no text encoder"
            raise Refusal(Problem("bad_encoder", cause, "Name a sentence encoder."))
        self.model, self.device = model.to(device), device

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        """Each text's first tokens; at least one."""
        longest = min(MOST_TOKENS, self.tokenizer.model_max_length)
        beginnings = [text[:_MOST_CHARACTERS] for text in texts]
        found = self.tokenizer(beginnings, truncation=True, max_length=longest)["input_ids"]
        return [tokens or [0] for tokens in found]

    def freeze(self) -> None:
        """Round the matrices once, and not at every product, where those are in bfloat16."""
        self.model.requires_grad_(False)
        if has_bfloat16(self.device):
            for part in self.model.modules():
                if isinstance(part, nn.Linear):
                    part.bfloat16()

    def layers(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Sequence[Tensor]]]:
        """For each batch: its texts' places, and each layer's output as texts by tokens by width.

        The texts of a batch are equally long, so none depends on another.
        """
        tokens = self.tokens(texts)
        order = sorted(range(len(tokens)), key=lambda place: len(tokens[place]))
        for length, group in groupby(order, key=lambda place: len(tokens[place])):
            places, at_once = list(group), TOKENS_AT_ONCE // length
            for first in range(0, len(places), at_once):
                batch = places[first : first + at_once]
                given = torch.tensor([tokens[place] for place in batch], device=self.device)
                with torch.no_grad(), fast_products(self.device):
                    outputs = self.model(given, output_hidden_states=True).hidden_states
                yield batch, outputs


def fast_products(device: torch.device) -> Any:
    """A context in which matrices are multiplied in bfloat16, if the device has that."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
