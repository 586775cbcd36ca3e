"""A trained system as one safetensors file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from affectboard_scoring import Problem, Refusal

Tensors: TypeAlias = dict[str, torch.Tensor]
_DETAILS = "details.json"


@dataclass
class Model:
    tensors: Tensors
    details: dict[str, Any]

    def part(self, prefix: str) -> Tensors:
        start = f"{prefix}/"
        return {
            name.removeprefix(start): value
            for name, value in self.tensors.items()
            if name.startswith(start)
        }

    def to_bytes(self) -> bytes:
        details = torch.frombuffer(bytearray(json.dumps(self.details).encode()), dtype=torch.uint8)
        tensors = {
            name: value.detach().cpu().contiguous().clone() for name, value in self.tensors.items()
        }
        return save(tensors | {_DETAILS: details})

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Model | None":
        """None if the file is absent, cut short or not one of ours."""
        try:
            tensors = load(data or b"")
            return cls(tensors, json.loads(tensors.pop(_DETAILS).numpy().tobytes()))
        except (SafetensorError, KeyError):
            return None


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": value for name, value in tensors.items()}


def read_model(path: Path) -> Model:
    """From a weights file, or from the folder of a run."""
    path = path / "weights.safetensors" if path.is_dir() else path
    model = Model.from_bytes(path.read_bytes() if path.is_file() else None)
    if model is None or "system" not in model.details:
        mend = "Give the weights.safetensors of a baseline, or download it again."
        raise Refusal(Problem("not_weights", f"{path} does not hold a trained baseline", mend))
    return model
