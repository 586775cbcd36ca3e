"""Write a starter kit. It is made from the weights alone, so it holds nothing of any test input."""

import shutil
import tempfile
from importlib.resources import files
from pathlib import Path
from string import Template

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.programs.packing import pack_folder

from ..model import Model, read_model, weights_file
from ..systems.trained import implementation_of, system_of
from ..workspace import Workspace
from . import ENCODERS

_BASELINE = "baseline"  # the folder of weights, as run.py names it


def write_kit(weights: Path, out: Path, workspace: Workspace, encoder: str | None = None) -> None:
    """Make the folder or zip `out`. Raises `Refusal` if the system cannot predict new items."""
    if out.exists():
        raise Refusal(Problem("exists", f"{out} exists already", "Name another place."))
    model = read_model(weights)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        made = Path(scratch, "kit")
        (made / _BASELINE).mkdir(parents=True)
        shutil.copyfile(weights_file(weights), weights_file(made / _BASELINE))
        encoders = _copy_encoders(model, made / _BASELINE / ENCODERS, encoder, workspace)
        _write_texts(model, encoders, made)
        if out.suffix.lower() == ".zip":
            folder, made = made, Path(scratch, "kit.zip")
            pack_folder(folder, made)
        made.rename(out)


def users_of_encoders(model: Model) -> list[Model]:
    """It, or those of its members, that need a pretrained encoder."""
    parts = implementation_of(system_of(model)).parts_of(model)
    return [part for part in parts if "encoder" in part.details]


def _copy_encoders(
    model: Model, folder: Path, given: str | None, workspace: Workspace
) -> list[str]:
    """A run has no network, so they must come along. Gives the names of the copies."""
    for part in users_of_encoders(model):
        from ..features.encoders import copy_name, encoder_of, save_copy  # it loads transformers

        if not (place := folder / copy_name(part)).exists():
            hears = "audio" in system_of(part).media
            preparer = "AutoFeatureExtractor" if hears else "AutoTokenizer"
            save_copy(encoder_of(part, given, workspace), preparer, place, workspace)
    return sorted(place.name for place in folder.glob("*"))


def _write_texts(model: Model, encoders: list[str], folder: Path) -> None:
    copies = "".join(
        f"| `{_BASELINE}/{ENCODERS}/{name}` | a pretrained encoder, under its makers' licence |\n"
        for name in encoders
    )
    known = {"system": model.details["system"], "track": model.details["track"], "encoders": copies}
    for name in ("run.py", "README.md"):
        text = files(__package__).joinpath(f"{name}.template").read_text("utf-8")
        (folder / name).write_bytes(Template(text).substitute(known).encode())
