"""A sentence encoder's vector for each utterance."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from affectboard_scoring import Problem, Refusal

from ..devices import pick_device
from ..digests import digest
from ..model import Model
from ..workspace import Workspace
from .encoders import encoder_digest, load_encoder

_SENTENCES_PER_SHARD = 512
_SENTENCES_AT_ONCE = 16
_MOST_TOKENS = 256


class SentenceEncoder:
    def __init__(self, name: str, device: str, workspace: Workspace) -> None:
        self.name, self.device, self.workspace = name, device, workspace
        self.digest = encoder_digest(name, workspace)

    def vectors(self, sentences: Sequence[str]) -> Tensor:
        """The mean of each sentence's token vectors. There must be a sentence."""
        distinct = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))
        shards = [
            self._shard(distinct, first) for first in range(0, len(distinct), _SENTENCES_PER_SHARD)
        ]
        row_of = {sentence: row for row, sentence in enumerate(distinct)}
        return torch.cat(shards)[[row_of[sentence] for sentence in sentences]]

    def _shard(self, distinct: list[str], first: int) -> Tensor:
        sentences = distinct[first : first + _SENTENCES_PER_SHARD]
        key = f"features/sentences-{digest(self.digest, sentences)}.safetensors"
        if (stored := Model.from_bytes(self.workspace.shared.get(key))) is None:
            batches = []
            for done in range(0, len(sentences), _SENTENCES_AT_ONCE):
                batches.append(self._encode(sentences[done : done + _SENTENCES_AT_ONCE]))
                self.workspace.report("Encoding utterances", first + done, len(distinct))
            stored = Model({"features": torch.cat(batches)}, {})
            self.workspace.shared.put(key, stored.to_bytes())
        return stored.tensors["features"]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model, tokenizer = load_encoder(self.name, "AutoTokenizer", self.workspace)
        if model.main_input_name != "input_ids":
            cause = f"{self.name} is no text encoder"
            raise Refusal(Problem("bad_encoder", cause, "Name a sentence encoder."))
        return model.to(pick_device(self.device)), tokenizer

    @torch.no_grad()
    def _encode(self, sentences: list[str]) -> Tensor:
        model, tokenizer = self._loaded
        longest = min(_MOST_TOKENS, tokenizer.model_max_length)
        given = tokenizer(
            sentences, padding=True, truncation=True, max_length=longest, return_tensors="pt"
        )
        real = given["attention_mask"][:, :, None]
        tokens = model(**given.to(model.device)).last_hidden_state.cpu()
        return (tokens * real).sum(1) / real.sum(1).clamp(min=1)
