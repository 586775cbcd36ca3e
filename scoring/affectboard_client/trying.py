"""`affectboard try`: run a code submission on this machine, as the site will."""

import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from affectboard_scoring import Challenge, ChallengeError, Problem, Refusal, Track, load_challenge
from affectboard_scoring.contract.problems import counted, listed
from affectboard_scoring.programs.inputs import (
    Inputs,
    lay_out,
    lay_out_trial,
    manifest_of,
    trial_split,
)
from affectboard_scoring.programs.running import check_output, prediction_file, program_for
from affectboard_scoring.programs.unpacking import unpack_zip
from affectboard_scoring.sandbox import (
    DEFAULT_IMAGE,
    Ended,
    Engine,
    EngineFault,
    Limits,
    Program,
    Status,
)

from .code_zips import Code, zip_of
from .offline import print_result
from .output import log_text, say, warn

_ENGINES = ("podman", "docker")
_OR_A_TRIAL = "Or let the site try it, for free: affectboard trial SLUG TRACK CODE"


def try_code(
    code: Code,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="The downloaded challenge. By default, the one here."),
    ] = None,
    track: Annotated[
        str | None,
        typer.Argument(metavar="[TRACK]", help="The track's slug, if there are several."),
    ] = None,
    few: Annotated[
        bool, typer.Option("--few", help="Only the few items of a trial on the site.")
    ] = False,
    split: Annotated[str | None, typer.Option(help="By default, validation.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Keep the predictions.")
    ] = None,
    engine: Annotated[
        str | None, typer.Option(envvar="AFFECTBOARD_ENGINE", help="By default, podman or docker.")
    ] = None,
    image: Annotated[str | None, typer.Option(help="By default, the track's.")] = None,
    no_gpu: Annotated[
        bool, typer.Option("--no-gpu", help="Do without the GPU that the track gives.")
    ] = False,
    data: Annotated[
        Path | None, typer.Option(help="The corpus, if not beside challenge.toml.")
    ] = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="Run the folder's own scorer, as yourself.")
    ] = False,
) -> None:
    """Run your code in a container with the site's image and limits, and score what it writes."""
    if few and split:
        raise typer.BadParameter("Give either --few or --split.")
    challenge = load_challenge(folder or _challenge_here(), data, trust=trust)
    chosen = _track_of(challenge, track)
    runner = Engine(engine or _installed_engine())
    limits = _limits_here(Limits.of(chosen.definition.sandbox), no_gpu)
    image = image or chosen.definition.sandbox.image or DEFAULT_IMAGE
    _require_image(runner, image)
    with _scratch_beside(challenge.folder) as place:
        unpacked, inputs, written = (Path(place, name) for name in ("code", "input", "output"))
        with zip_of(code) as packed:
            unpack_zip(packed, unpacked)
        if few:
            lay_out_trial(chosen, inputs)
        else:
            lay_out(chosen, split or trial_split(chosen), inputs)
        manifest = manifest_of(inputs)
        _warn_of_absent_media(Inputs(inputs))
        items = counted(len(manifest.ids), f"{manifest.split} item", f"{manifest.split} items")
        warn(f"Running on {items} of {chosen.slug}, in {image}, with {_described(limits)}.\n")
        seconds = _run(runner, program_for(unpacked, inputs, chosen.slug, image, limits), written)
        say(f"\nIt finished in {seconds:,.1f} s.")
        if output:
            output.write_bytes(prediction_file(written))
        predictions = check_output(written, inputs)
    say(f"The output is valid: {counted(manifest.rows, 'row', 'rows')}.")
    warnings = predictions.warnings
    scorable = not few and not challenge.splits.withholds(manifest.split)
    if scorable and chosen.definition.scorer and not trust:
        say("The organizers' own scorer ranks this track. If they share it, --trust runs it here.")
    elif scorable:
        result = chosen.score(predictions.to_csv().encode(), manifest.split)
        print_result(result, "")
        warnings = result.warnings
    for warning in warnings:
        warn(f"Warning: {warning}")


def _challenge_here() -> Path:
    found = [*Path().glob("challenge.toml")] or sorted(Path().glob("*/challenge.toml"))
    if len(found) != 1:
        cause = f"There {'are several challenges' if found else 'is no challenge'} in this folder"
        fix = "Name the folder that `affectboard download` made: affectboard try CODE DIR"
        raise ChallengeError(Problem("missing_file", cause, fix))
    return found[0].parent


def _track_of(challenge: Challenge, slug: str | None) -> Track:
    if slug is None and len(challenge.tracks) > 1:
        cause = f"The challenge has the tracks {listed(one.slug for one in challenge.tracks)}"
        fix = f"Name one: affectboard try CODE {challenge.folder} TRACK"
        raise ChallengeError(Problem("unknown_track", cause, fix))
    return challenge.track(slug) if slug else challenge.tracks[0]


def _installed_engine() -> str:
    if name := next(filter(shutil.which, _ENGINES), None):
        return name
    raise EngineFault(f"This needs Podman or Docker, so install one of them. {_OR_A_TRIAL}")


def _require_image(engine: Engine, image: str) -> None:
    try:
        engine.ask("image", "inspect", image)
    except EngineFault:
        engine.ask("images", "--quiet")  # if the engine itself is at fault, this says so
        name = engine.command.split()[0]
        remedy = f"Get it with `{name} pull {image}`, or as the challenge's pages say."
        if image == DEFAULT_IMAGE:
            build = f"{name} build -f docker/Dockerfile --target sandbox -t {image} ."
            remedy = f"Build it in a checkout of Affectboard, with `{build}`"
        raise EngineFault(
            f"This machine lacks the image {image}. {remedy}\n{_OR_A_TRIAL}"
        ) from None


def _warn_of_absent_media(inputs: Inputs) -> None:
    for medium in inputs.media:
        if not any(inputs.files(medium)):
            split = inputs.manifest.split
            warn(f"Warning: No {split} item has its {medium} here. It may not be released.")


def _limits_here(limits: Limits, no_gpu: bool) -> Limits:
    """Docker refuses to lend more cores than there are."""
    cores = min(limits.cores, os.cpu_count() or 1)
    if cores < limits.cores:
        warn(f"The site gives a run {limits.cores} cores, which this machine does not have.")
    return replace(limits, cores=cores, gpu=limits.gpu and not no_gpu)


def _described(limits: Limits) -> str:
    cores = counted(limits.cores, "core", "cores") + (", a GPU" if limits.gpu else "")
    minutes = "1 minute" if limits.seconds == 60 else f"{limits.seconds / 60:g} minutes"
    return f"{cores}, {limits.memory / 2**30:.3g} GB and {minutes}"


def _scratch_beside(folder: Path) -> "tempfile.TemporaryDirectory[str]":
    """On the data's own disk, the inputs are links and not copies."""
    try:
        return tempfile.TemporaryDirectory(prefix=".try-", dir=folder.resolve())
    except OSError:
        return tempfile.TemporaryDirectory()


def _run(engine: Engine, program: Program, output: Path) -> float:
    """Show the log as it comes, and give the seconds that the program took."""
    ended = engine.run(program, output, lambda text: _show(log_text(text)))
    if ended.status != Status.FINISHED:
        raise Refusal(_failure(ended, program.limits))
    return ended.seconds


def _show(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def _failure(ended: Ended, limits: Limits) -> Problem:
    cause, fix = {
        Status.CRASHED: (
            f"crashed, with the exit code {ended.exit_code}",
            "Its log is above. Only /tmp and /output can be written, and there is no network.",
        ),
        Status.OUT_OF_TIME: ("ran out of time", "Make it quicker."),
        Status.OUT_OF_MEMORY: (
            "ran out of memory",
            "Use smaller batches. Files in /tmp and /output count as memory.",
        ),
        Status.TOO_MUCH_OUTPUT: (
            f"wrote too many files, or more than {limits.output >> 20:,} MB",
            "Write only the predictions to /output.",
        ),
    }[ended.status]
    return Problem(ended.status, f"After {ended.seconds:,.1f} s, the program {cause}", fix)
