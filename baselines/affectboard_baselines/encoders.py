"""Frozen encoders from the Hugging Face hub or a local folder."""

from pathlib import Path
from typing import Any

import torch
import transformers

from affectboard_scoring import Problem, Refusal

from .digests import digest, file_digests
from .workspace import Workspace


def encoder_digest(name: str, workspace: Workspace) -> str:
    """A folder is known by its files, and a model on the hub by its name."""
    if not Path(name).is_dir():
        return digest(name)
    return digest(file_digests(sorted(file for file in Path(name).iterdir() if file.is_file()), workspace))


def load_encoder(name: str, preparer: str, workspace: Workspace) -> tuple[Any, Any]:
    """The model, and its `preparer` of inputs, such as "AutoTokenizer". No code that comes with a model is run."""
    transformers.logging.disable_progress_bar()

    def load() -> tuple[Any, Any]:
        try:
            model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
            return model.eval(), getattr(transformers, preparer).from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = f"The encoder {name} cannot be loaded ({str(error).strip().splitlines()[0].rstrip('.')})"
            mend = "Give a model's name on the Hugging Face hub, or a folder that holds one, with --encoder."
            raise Refusal(Problem("no_encoder", cause, mend)) from error

    return workspace.wait_for("Loading the encoder", load)


def require_width(name: str, width: int, trained_on: int) -> None:
    if width != trained_on:
        cause = f"The encoder {name} gives {width:,} values, but these weights were trained on {trained_on:,}"
        raise Refusal(Problem("other_encoder", cause, "Use the encoder that the run's record names."))
