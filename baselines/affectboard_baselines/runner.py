"""Train a system on a track, and run a trained one."""

import json
import platform
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from affectboard_scoring import Problem, Refusal, Track
from affectboard_scoring.contract.problems import listed

from . import openmp  # noqa: F401
from .digests import digest
from .model import Model
from .options import Options, as_text
from .recipes.recipe import Fit, Recipe
from .stored_scores import write_scores
from .system import System, media_of
from .systems import SYSTEMS, system_named
from .systems.trained import implementation_of
from .systems.trained import system_of as system_of
from .task import HELD_OUT, predictions_csv
from .training.trainer import Trainer
from .workspace import Workspace

_FLAGS = ("seeds", "epochs", "short", "search", "encoder")  # of `train`; the rest need --set


def recipe_for(system: str, track: Track, options: Options, workspace: Workspace) -> Recipe:
    """The system's code, ready for this track. Refuses a track that it does not suit."""
    found = system_named(system)
    way = found.way_for(track.spec, media_of(track))
    if way is None or not found.suits(track):
        raise unsuited(found, track)
    return implementation_of(way)(way, track.without_scorer, options, workspace)


def fingerprint(system: str, track: Track, options: Options, workspace: Workspace) -> str:
    """Changes when the data that the system uses, or its settings, change."""
    return _fingerprint(recipe_for(system, track, options, workspace))


def audio_report(
    system: str, track: Track, workspace: Workspace, options: Options | None = None
) -> list[str]:
    """One line for each clip that has a fault."""
    return recipe_for(system, track, options or Options(), workspace).audio_report()


def missing_shards(system: str, track: Track, options: Options, workspace: Workspace) -> list[str]:
    """The names of the shards of features that are not cached yet."""
    return recipe_for(system, track, options, workspace).missing_shards()


def extract_shard(
    system: str, track: Track, options: Options, workspace: Workspace, shard: str
) -> None:
    """Make one of the missing shards, and cache it."""
    recipe_for(system, track, options, workspace).extract([shard])


def export_features(
    system: str, track: Track, options: Options, workspace: Workspace, dest: Path
) -> bool:
    """Write the system's features to `dest`, and say whether it has any."""
    return recipe_for(system, track, options, workspace).export_features(dest)


def train(
    system: str, track: Track, options: Options, workspace: Workspace, out: Path
) -> dict[str, Any]:
    """Train or resume. The weights, the predictions and the returned record go into `out`."""
    recipe = recipe_for(system, track, options, workspace)
    device = recipe.device if recipe.uses_device else "cpu"  # refused now, if it is not there
    seconds: dict[str, float] = {}
    with _timed(seconds, "features"):
        trainer = Trainer(workspace, _fingerprint(recipe))
        report = recipe.audio_report()
    recipe.extract(recipe.missing_shards())
    with _timed(seconds, "training"):
        try:
            fit = recipe.fit(trainer)
        except Refusal:
            trainer.forget()  # resuming would only end in the same refusal
            raise
    seconds["features"] = round(seconds["features"] + recipe.extraction_seconds(), 3)
    _write_fit(fit, recipe, out)
    with _timed(seconds, "relevance"):
        explained = recipe.explain(fit.model, out)
    if not explained:
        del seconds["relevance"]
    notes = report + recipe.left_out_notes() + fit.notes
    if recipe.uses_device:
        from .devices import device_notes  # it loads torch

        notes += device_notes(options.device)
    stand_in = recipe.task.judge.metric.title if track.definition.scorer else None
    if stand_in:
        notes.append(f"Its choices were made by {stand_in}, and not by the organizers' own scorer.")
    if trainer.resumed:
        notes.append("The run was resumed from a checkpoint; its times cover the last part only.")
    settings = asdict(recipe.settings) | fit.chosen
    held_out = fit.predictions.get(HELD_OUT)
    record = {
        "system": system,
        "track": track.slug,
        "short": options.short,
        "settings": {name: _flat(value) for name, value in settings.items()},
        "fingerprint": trainer.fingerprint,
        "versions": _versions(recipe),
        "device": str(device),
        "seconds": seconds,
        "parameters": fit.parameters,
        "notes": notes,
        "metric": recipe.task.judge.metric.name,
        **({"stand_in": stand_in} if stand_in else {}),
        "chosen_by": "validation" if recipe.task.has_validation else "cross-validation",
        "held_out": None if held_out is None else recipe.task.judge.score(held_out),
        "left_out": recipe.left_out_ids(),
        "figures": msgspec.to_builtins(fit.figures),
        "seeds": [seed.as_dict() for seed in fit.seeds],
        "command": "\n".join([*fit.earlier_commands, _command(recipe)]),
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
    """A CSV of a trained system's predictions for new files. `track` knows recordings' lengths."""
    return implementation_of(system_of(model)).predict(model, files, options, workspace, track)


def explain(model: Model, track: Track, workspace: Workspace, out: Path) -> None:
    """Write the explanation of a trained system's validation predictions into `out`."""
    system = system_of(model).name
    if not recipe_for(system, track, Options(), workspace).explain(model, out):
        cause = f"{system} does not explain itself"
        raise Refusal(Problem("no_explanation", cause, "Give the weights of botw."))


def unsuited(system: System, track: Track) -> Refusal:
    """Says what the system needs, and which others suit the track."""
    others = [one.name for one in SYSTEMS.usable() if one.can_be_combined and one.suits(track)]
    fix = "Add those files to the challenge folder."
    if others:
        fix = f"For {track.slug}, use {listed(others)}."
    return Refusal(Problem("unsuited", f"{system.name} needs {system.needs}", fix))


def _fingerprint(recipe: Recipe) -> str:
    name, settings = recipe.system.name, asdict(recipe.settings)
    return digest(name, recipe.revision, settings, recipe.task.digest(), recipe.input_digest())


def _write_fit(fit: Fit, recipe: Recipe, out: Path) -> None:
    fit.model.details |= {
        "system": recipe.system.name,
        "way": recipe.system.way,
        "revision": recipe.revision,
        "track": recipe.track.slug,
        "settings": asdict(recipe.settings),
    }
    out.mkdir(parents=True, exist_ok=True)
    # The record is written last, and marks the folder as complete.
    (out / "record.json").unlink(missing_ok=True)
    (out / "weights.safetensors").write_bytes(fit.model.to_bytes())
    write_scores(recipe.task, fit.soft, fit.predictions, out)
    for split in recipe.task.predicted_splits:
        table = predictions_csv(recipe.track, split, fit.predictions[split])
        (out / f"{split}.csv").write_text(table, encoding="utf-8")


def _versions(recipe: Recipe) -> dict[str, str]:
    packages = ("affectboard", "numpy", "torch", *recipe.packages)
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def _flat(setting: object) -> object:
    return ", ".join(map(str, setting)) if isinstance(setting, list | tuple) else setting


def _command(recipe: Recipe) -> str:
    """The command that repeats the run."""
    words = ["affectboard", "baseline", "train", "DIR"]
    words += ["--system", recipe.system.name, "--track", recipe.track.slug]
    settings = asdict(recipe.settings)
    given = {name: value for name, value in settings.items() if name in recipe.options.given}
    given["short"] = recipe.options.short
    for name in _FLAGS:
        value = given.pop(name, False)
        if value is True:
            words.append(f"--{name}")
        elif value is not False:
            words += [f"--{name}", as_text(value)]
    for name, value in given.items():
        words += ["--set", f"{name}={as_text(value)}"]
    return shlex.join(words)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = round(time.perf_counter() - start, 3)
