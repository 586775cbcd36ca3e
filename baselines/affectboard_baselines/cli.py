"""`affectboard baseline ...` and `affectboard prepare`. Heavy imports wait until a command runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

baseline_app = typer.Typer(
    help="Train and run the reference systems, with no site.", no_args_is_help=True
)

ChallengeFolder = Annotated[
    Path, Argument(metavar="DIR", help="The challenge's folder; your own copy will do.")
]
Data = Annotated[Path | None, Option(help="The corpus's folder, for the files that DIR lacks.")]
Weights = Annotated[
    Path, Argument(exists=True, help="A weights.safetensors, or the folder of a run.")
]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Encoder = Annotated[
    str | None, Option(help="For the pretrained systems: a Hugging Face model's name, or a folder.")
]
Names = list[str] | None
Shares = tuple[float, float, float]
_EXPLANATION = Path("explanation")


@baseline_app.command()
def train(
    folder: ChallengeFolder,
    system: Annotated[
        Names, Option(help="Repeatable. By default, each that suits and needs no download.")
    ] = None,
    track: Annotated[Names, Option(help="Repeatable. By default, all.")] = None,
    out: Annotated[
        Path, Option(file_okay=False, help="Each run is written to OUT/TRACK/SYSTEM.")
    ] = Path("runs"),
    seeds: Annotated[int | None, Option(min=1, help="How many seeds to choose from.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="The most epochs.")] = None,
    device: Device = "auto",
    short: Annotated[bool, Option("--short", help="Use the demo's short recipe.")] = False,
    search: Annotated[
        bool, Option("--search", help="For botw: try other topologies and optimisers.")
    ] = False,
    encoder: Encoder = None,
    assignments: Annotated[
        Names, Option("--set", metavar="NAME=VALUE", help="A system's own option; repeatable.")
    ] = None,
    data: Data = None,
    cache: Annotated[
        Path | None, Option(envvar="AFFECTBOARD_CACHE", help="For features and checkpoints.")
    ] = None,
) -> None:
    """Train reference systems. A finished run is not repeated, and an interrupted one resumes."""
    from platformdirs import user_cache_path

    from affectboard_scoring import load_challenge

    from .offline import runs_for, train_all
    from .system import options_for

    runs = runs_for(load_challenge(folder, data), system or [], track or [])
    options = options_for(
        [chosen for chosen, _ in runs],
        assignments or [],
        seeds=seeds,
        epochs=epochs,
        device=device,
        short=short,
        search=search or None,
        encoder=encoder,
    )
    cache = cache or user_cache_path("affectboard") / "baselines"
    train_all(runs, options, cache, out, print)


@baseline_app.command()
def systems() -> None:
    """List the installed systems, with the tracks that they suit and their options."""
    from affectboard_scoring import ChallengeError

    from .systems import SYSTEMS

    for name in SYSTEMS:
        try:
            system = SYSTEMS[name]
        except ChallengeError as fault:
            print(fault)
            continue
        print(f"{name}: {system.title}, for {system.needs}")
        for line in system.settings.help():
            print(f"  {line}")


@baseline_app.command()
def predict(
    weights: Weights,
    files: Annotated[
        list[Path], Argument(exists=True, help="Audio, transcripts or texts, or their folders.")
    ],
    out: Annotated[
        Path | None, Option(dir_okay=False, help="The CSV to write. By default, it is printed.")
    ] = None,
    device: Device = "auto",
    encoder: Encoder = None,
    challenge: Annotated[
        Path | None, Option(metavar="DIR", help="Take the recordings' lengths from this challenge.")
    ] = None,
) -> None:
    """Run a trained system on new audio, transcripts or texts."""
    from affectboard_scoring import load_challenge

    from . import runner
    from .model import read_model
    from .offline import inputs_for, passing_workspace
    from .options import Options

    model = read_model(weights)
    inputs = inputs_for(runner.system_of(model), files)
    options = Options(device=device, encoder=encoder)
    track = load_challenge(challenge).track(model.details["track"]) if challenge else None
    with passing_workspace(model.details["system"]) as workspace:
        table = runner.predict(model, inputs, options, workspace, track)
    if out is None:
        print(table, end="")
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(table, encoding="utf-8")


@baseline_app.command()
def kit(
    weights: Weights,
    out: Annotated[Path, Argument(help="The folder to make, or a name that ends in .zip.")],
    encoder: Encoder = None,
) -> None:
    """Make a trained system into a code submission, to start your own from."""
    from .kit.making import write_kit
    from .offline import passing_workspace

    with passing_workspace("kit") as workspace:
        write_kit(weights, out, workspace, encoder)
    print(f"The code submission is {out}. Run it with: affectboard try {out}")


@baseline_app.command()
def explain(
    weights: Weights,
    folder: ChallengeFolder,
    out: Annotated[Path, Option(file_okay=False, help="The folder to write.")] = _EXPLANATION,
    track: Annotated[
        str | None, Option(help="By default, the one that the weights were trained on.")
    ] = None,
    recording: Annotated[
        Names, Option(help="Which to draw; repeatable. By default, the first three.")
    ] = None,
    start: Annotated[float, Option(help="The second at which the figures begin.")] = 0,
    seconds: Annotated[float, Option(min=1, help="How much time they show.")] = 60,
    data: Data = None,
) -> None:
    """Write which words made botw's validation predictions, as CSV files and figures."""
    from affectboard_scoring import load_challenge

    from . import runner
    from .figures import write_figures
    from .model import read_model
    from .offline import passing_workspace

    model = read_model(weights)
    explained = load_challenge(folder, data).track(track or model.details["track"])
    with passing_workspace(model.details["system"]) as workspace:
        runner.explain(model, explained, workspace, workspace.folder)
        write_figures(workspace.folder, out, recording or [], start, seconds, workspace)
    print(f"The tables and figures are in {out}")


def prepare(
    audio: Annotated[Path, Argument(help="The folder of audio files.")],
    table: Annotated[
        Path, Argument(help="A table with a row for each file: its name, speaker and labels.")
    ],
    out: Annotated[Path, Argument(help="The challenge folder to make.")],
    file_column: Annotated[
        str | None, Option(help="If it has no usual name, such as file or path.")
    ] = None,
    speaker_column: Annotated[
        str | None, Option(help="If it has no usual name, such as speaker.")
    ] = None,
    label: Annotated[
        Names, Option(help="A column of labels; repeatable. By default, all other columns.")
    ] = None,
    classes: Annotated[
        Names, Option(help="A column whose numbers are classes, not scores; repeatable.")
    ] = None,
    attribute: Annotated[
        Names, Option(help="A column to break scores down by; repeatable.")
    ] = None,
    shares: Annotated[Shares, Option(help="Of train, validation and test.")] = (60, 20, 20),
    title: Annotated[str | None, Option(help="By default, the folder's name.")] = None,
    seed: Annotated[
        int | None, Option(min=0, help="Makes the shuffle repeatable. Keep it secret.")
    ] = None,
) -> None:
    """Make a challenge from audio and labels, with splits by speaker and shuffled ids."""
    from .console import progress_bar
    from .preparing.corpus import Columns
    from .preparing.folder import SOURCES, Plan, prepare_challenge

    columns = Columns(file_column, speaker_column, label or (), classes or (), attribute or ())
    with progress_bar("prepare") as on_progress:
        report = prepare_challenge(
            audio, table, out, Plan(columns, shares, title, seed), on_progress
        )
    print(
        *report,
        f"The challenge is in {out}. Its labels and {SOURCES} are for organizers only.",
        sep="\n",
    )
    print("Replace the general terms in its EULA.md with yours before anyone signs.")
