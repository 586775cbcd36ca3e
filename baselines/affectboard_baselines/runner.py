"""Train a reference system on a track, and run a trained one."""

import json
import platform
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from affectboard_scoring import Predictions, Problem, Refusal, Track
from affectboard_scoring.contract.problems import listed, quoted

from . import openmp  # noqa: F401
from .catalogue import SYSTEMS, Options, System
from .digests import digest
from .model import Model
from .recipe import Recipe
from .training import Trainer
from .workspace import Workspace


def fingerprint(system: str, track: Track, options: Options, workspace: Workspace) -> str:
    """Changes when the data that the system uses, or its settings, change."""
    return _fingerprint(system, _recipe(system, track, options, workspace))


def audio_report(system: str, track: Track, workspace: Workspace) -> list[str]:
    """One line for each unreadable, silent or very short clip."""
    return _recipe(system, track, Options(), workspace).audio_report()


def missing_shards(system: str, track: Track, options: Options, workspace: Workspace) -> list[str]:
    return _recipe(system, track, options, workspace).missing_shards()


def extract_shard(
    system: str, track: Track, options: Options, workspace: Workspace, shard: str
) -> None:
    _recipe(system, track, options, workspace).extract([shard])


def export_features(
    system: str, track: Track, options: Options, workspace: Workspace, dest: Path
) -> bool:
    return _recipe(system, track, options, workspace).export_features(dest)


def train(
    system: str, track: Track, options: Options, workspace: Workspace, out: Path
) -> dict[str, Any]:
    """Extract what is missing, train or resume, and write the record, weights and predictions into `out`."""
    recipe = _recipe(system, track, options, workspace)
    device, seconds = recipe.device, dict[str, float]()
    with _timed(seconds, "features"):
        trainer = Trainer(workspace, _fingerprint(system, recipe))
        report = recipe.audio_report()
    recipe.extract(recipe.missing_shards())
    with _timed(seconds, "training"):
        try:
            fit = recipe.fit(trainer)
        except Refusal:
            trainer.forget()  # resuming would only end in the same refusal
            raise
    seconds["features"] = round(seconds["features"] + recipe.extraction_seconds(), 3)
    fit.model.details |= {"system": system, "revision": recipe.revision, "track": track.slug}
    fit.model.details["settings"] = recipe.settings
    out.mkdir(parents=True, exist_ok=True)
    (out / "record.json").unlink(
        missing_ok=True
    )  # it is written last, and marks the folder as complete
    (out / "weights.safetensors").write_bytes(fit.model.to_bytes())
    for split, values in fit.predictions.items():
        (out / f"{split}.csv").write_text(
            Predictions(track.manifest(split), values).to_csv(), encoding="utf-8"
        )
    with _timed(seconds, "relevance"):
        explained = recipe.explain(fit.model, out)
    if not explained:
        del seconds["relevance"]
    resumed = [
        "The run was resumed from a checkpoint; its times cover the last part only."
    ] * trainer.resumed
    packages = ("affectboard", "numpy", "torch", *recipe.packages)
    record = {
        "system": system,
        "track": track.slug,
        "short": options.short,
        "settings": {name: _flat(value) for name, value in (recipe.settings | fit.chosen).items()},
        "fingerprint": trainer.fingerprint,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in packages},
        "device": str(device),
        "seconds": seconds,
        "parameters": fit.parameters,
        "notes": report + fit.notes + resumed,
        "metric": track.definition.metrics[0],
        "seeds": [seed.as_dict() for seed in fit.seeds],
        "command": _command(system, recipe),
    }
    (out / "record.json").write_text(json.dumps(record, indent=1, allow_nan=False))
    trainer.forget()
    return record


def predict(
    model: Model,
    files: Sequence[Path],
    options: Options,
    workspace: Workspace,
    track: Track | None = None,
) -> str:
    """A CSV of a trained system's predictions for new audio or transcripts. `track` knows recordings' lengths."""
    return _implementation(model.details["system"]).predict(model, files, options, workspace, track)


def explain(model: Model, track: Track, workspace: Workspace, out: Path) -> None:
    """Write the explanation of a trained system's validation predictions into `out`."""
    system = model.details["system"]
    if not _recipe(system, track, Options(), workspace).explain(model, out):
        raise Refusal(
            Problem(
                "no_explanation", f"{system} does not explain itself", "Give the weights of botw."
            )
        )


def system_named(name: str) -> System:
    if name not in SYSTEMS:
        raise Refusal(
            Problem(
                "unknown_system", f"There is no system {quoted(name)}", f"Use {listed(SYSTEMS)}."
            )
        )
    return SYSTEMS[name]


def unsuited(system: System, track: Track) -> Refusal:
    cause = (
        f"{system.name} needs a {' or '.join(system.kinds)} track with {' or '.join(system.media)}"
    )
    fitting = listed(name for name, other in SYSTEMS.items() if other.suits(track))
    mend = (
        f"For {track.slug}, use {fitting}."
        if fitting
        else "Add those files to the challenge folder."
    )
    return Refusal(Problem("unsuited", cause, mend))


def _implementation(system: str) -> type[Recipe]:
    return resolve_name(f"{__package__}.{system_named(system).implementation}")


def _recipe(system: str, track: Track, options: Options, workspace: Workspace) -> Recipe:
    if not system_named(system).suits(track):
        raise unsuited(SYSTEMS[system], track)
    return _implementation(system)(track, options, workspace)


def _fingerprint(system: str, recipe: Recipe) -> str:
    return digest(
        system, recipe.revision, recipe.settings, recipe.task.digest(), recipe.input_digest()
    )


def _flat(setting: object) -> object:
    return ", ".join(map(str, setting)) if isinstance(setting, list) else setting


def _command(system: str, recipe: Recipe) -> str:
    words = [
        "affectboard",
        "baseline",
        "train",
        "DIR",
        "--system",
        system,
        "--track",
        recipe.track.slug,
    ]
    for name, value in vars(recipe.options).items():
        if value and name in (*recipe.defaults, "short"):
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return shlex.join(words)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = round(time.perf_counter() - start, 3)
