"""A trained system as one safetensors file. torch is loaded only for its tensors."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from affectboard_scoring import Problem, Refusal

if TYPE_CHECKING:
    import torch

Tensors: TypeAlias = dict[str, "torch.Tensor"]
_DETAILS = "details.json"


@dataclass
class Model:
    """Weights, and all else that is needed to predict with them."""

    tensors: Tensors
    details: dict[str, Any]  # anything that JSON can hold

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, NDArray[Any]], details: dict[str, Any]) -> "Model":
        """For a system that works in NumPy."""
        import torch

        tensors = {name: torch.from_numpy(np.array(array)) for name, array in arrays.items()}
        return cls(tensors, details)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The tensors, as NumPy arrays."""
        return {name: value.numpy(force=True) for name, value in self.tensors.items()}

    def part(self, prefix: str) -> Tensors:
        """The tensors that were `prefixed` with this, by their own names."""
        start = f"{prefix}/"
        return {
            name.removeprefix(start): value
            for name, value in self.tensors.items()
            if name.startswith(start)
        }

    def to_bytes(self) -> bytes:
        """The content of its file."""
        details = np.frombuffer(json.dumps(self.details).encode(), np.uint8)
        if not self.tensors:
            from safetensors import numpy as without_torch

            return without_torch.save({_DETAILS: details})
        import torch
        from safetensors.torch import save

        tensors = {
            name: value.detach().cpu().contiguous().clone() for name, value in self.tensors.items()
        }
        return save(tensors | {_DETAILS: torch.from_numpy(details.copy())})

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Model | None":
        """None if the file is absent, cut short or not one of ours."""
        from safetensors import SafetensorError
        from safetensors.torch import load

        try:
            tensors = load(data or b"")
            return cls(tensors, json.loads(tensors.pop(_DETAILS).numpy().tobytes()))
        except (SafetensorError, KeyError):
            return None


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    """The same tensors, named so that several sets fit in one model."""
    return {f"{prefix}/{name}": value for name, value in tensors.items()}


def weights_file(path: Path) -> Path:
    """That file itself, or the one in a run's folder."""
    return path / "weights.safetensors" if path.is_dir() else path


def read_model(path: Path) -> Model:
    """From a weights file, or from the folder of a run."""
    path = weights_file(path)
    model = Model.from_bytes(path.read_bytes() if path.is_file() else None)
    if model is None or "system" not in model.details:
        fix = "Give the weights.safetensors of a baseline, or download it again."
        raise Refusal(Problem("not_weights", f"{path} does not hold a trained baseline", fix))
    return model
