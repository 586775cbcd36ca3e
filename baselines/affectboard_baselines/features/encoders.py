"""Encoders from the Hugging Face hub or a local folder.

An encoder's name is a folder, a model's name on the hub, or that name with a branch, tag or commit,
as NAME@REVISION.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import torch
import transformers

from affectboard_scoring import Problem, Refusal

from ..digests import digest, file_digests
from ..model import Model
from ..workspace import Workspace


def pinned(name: str, workspace: Workspace) -> str:
    """NAME@COMMIT for a model on the hub, which means the same files for good. A folder as it is.

    Where the hub cannot be reached, the commit is the one that was last downloaded.
    """
    if Path(name).is_dir():
        return name
    model, revision = _parts(name)
    find = partial(transformers.utils.hub.cached_file, model, "config.json", revision=revision)
    # The hub's cache keeps each commit's files in a folder of that name.
    return f"{model}@{Path(_loaded(name, workspace, find)).parent.name}"


def encoder_digest(name: str, workspace: Workspace) -> str:
    """A folder is known by its files, and a model on the hub by its name and commit."""
    if not Path(name).is_dir():
        return digest(pinned(name, workspace))
    return digest(
        file_digests(sorted(file for file in Path(name).iterdir() if file.is_file()), workspace)
    )


def load_encoder(name: str, preparer: str, workspace: Workspace) -> tuple[Any, Any]:
    """The model, and its `preparer` of inputs, such as "AutoTokenizer".

    No code that comes with a model is run.
    """
    return _loaded(name, workspace, lambda: (_model(name), _from_pretrained(preparer, name)))


def encoder_signature(name: str, workspace: Workspace) -> str:
    """The same for a model and for a copy of it, and different for another of the same shape."""
    weights = _loaded(name, workspace, partial(_model, name)).state_dict()
    return digest(
        [value.flatten()[:8].tolist() for key, value in sorted(weights.items()) if _is_used(key)]
    )


def encoder_of(model: Model, given: str | None, workspace: Workspace) -> str:
    """The pinned encoder to predict with. Refuses any but the one that was trained on."""
    trained_on = model.details["settings"]["encoder"]
    if workspace.encoders and not given:
        given = str(workspace.encoders / copy_name(model))
    names_it_loosely = given == _parts(trained_on)[0] and not Path(given or "").is_dir()
    name = pinned(given if given and not names_it_loosely else trained_on, workspace)
    if encoder_signature(name, workspace) != model.details.get("encoder"):
        cause = f"The encoder {name} is not the one that these weights were trained on"
        fix = (
            f"Give {trained_on} as it was then with --encoder, as a folder or as NAME@REVISION, "
            "or train again."
        )
        raise Refusal(Problem("other_encoder", cause, fix))
    return name


def copy_name(model: Model) -> str:
    """What the copy of its encoder is called among `Workspace.encoders`."""
    name = model.details["settings"]["encoder"].partition("@")[0]
    return f"{PureWindowsPath(name).name}-{model.details['encoder'][:8]}"  # it knows both slashes


def save_copy(name: str, preparer: str, folder: Path, workspace: Workspace) -> None:
    """Write all that `load_encoder` needs. Whisper's decoder, most of its size, is left out."""
    model, prepares = load_encoder(name, preparer, workspace)
    used = {key: value for key, value in model.state_dict().items() if _is_used(key)}
    prepares.save_pretrained(folder)
    save = partial(model.save_pretrained, folder, state_dict=used)
    workspace.wait_for("Copying the encoder", save)


def _is_used(key: str) -> bool:
    """The other parts may be absent from a checkpoint, and are then random."""
    return not key.startswith(("pooler.", "decoder.", "masked_spec_embed"))


def _parts(name: str) -> tuple[str, str | None]:
    """The model and its revision. A folder's name may hold an @ of its own."""
    if Path(name).is_dir():
        return name, None
    model, _, revision = name.partition("@")
    return model, revision or None


def _from_pretrained(kind: str, name: str, **options: Any) -> Any:
    model, revision = _parts(name)
    load = getattr(transformers, kind).from_pretrained
    return load(model, revision=revision, trust_remote_code=False, **options)


def _model(name: str) -> Any:
    model, report = _from_pretrained(
        "AutoModel", name, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(filter(_is_used, report["missing_keys"])):
        raise ValueError(f"it lacks {missing[0]}")
    return model.eval()


def _loaded(name: str, workspace: Workspace, load: Callable[[], Any]) -> Any:
    transformers.logging.disable_progress_bar()
    # Its report on the unused parts of a checkpoint reads like a fault.
    transformers.logging.set_verbosity_error()
    try:
        return workspace.wait_for("Loading the encoder", load)
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        cause = f"The encoder {name} cannot be loaded ({reason})"
        fix = (
            "Give a model on the Hugging Face hub as NAME or NAME@REVISION, "
            "or a folder that holds one, with --encoder."
        )
        raise Refusal(Problem("no_encoder", cause, fix)) from error
