"""What the commands do, for a participant who has a challenge folder and no site."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from affectboard_scoring import Challenge, Problem, Refusal, Track
from affectboard_scoring.contract.problems import listed

from . import runner
from .audio.decoding import SUFFIXES
from .catalogue import SYSTEMS, Options
from .console import progress_bar
from .folders import files_in
from .workspace import Workspace

_SUFFIXES = {"audio": SUFFIXES, "transcripts": {".csv", ".tsv", ".txt"}}


def runs_for(
    challenge: Challenge, systems: Sequence[str], slugs: Sequence[str]
) -> list[tuple[str, Track]]:
    """With no system named, the papers' own. A named system that suits none of the tracks is refused."""
    tracks = [challenge.track(slug) for slug in slugs] or challenge.tracks
    for name in systems:
        if not any(runner.system_named(name).suits(track) for track in tracks):
            raise runner.unsuited(SYSTEMS[name], tracks[0])
    names = systems or [name for name, system in SYSTEMS.items() if system.paper]
    if runs := [(name, track) for name in names for track in tracks if SYSTEMS[name].suits(track)]:
        return runs
    cause = f"No system suits {listed(track.slug for track in tracks)}"
    raise Refusal(
        Problem(
            "unsuited", cause, "Add the audio or transcripts, or name their folder with --data."
        )
    )


def train_unless_done(
    system: str, track: Track, options: Options, cache: Path, out: Path, say: Callable[[str], None]
) -> None:
    label = f"{system} on {track.slug}"
    with progress_bar(label) as on_progress:
        workspace = Workspace(cache, on_progress=on_progress)
        fingerprint = runner.fingerprint(system, track, options, workspace)
        if _finished_fingerprint(out) == fingerprint:
            say(f"{label} is up to date.")
        else:
            report = runner.audio_report(system, track, workspace)
            for line in report:
                say(line)
            for line in runner.train(system, track, options, workspace, out)["notes"][
                len(report) :
            ]:
                say(line)
    result = track.score(out / "validation.csv")
    scores = [(metric.title, result.metrics[metric.name]) for metric in track.spec.metrics]
    shown = ", ".join(
        f"{title} {'undefined' if score is None else f'{score:.4f}'}" for title, score in scores
    )
    say(f"{label}, validation: {shown}. The files are in {out}")


def _finished_fingerprint(out: Path) -> str | None:
    try:
        whole = all((out / name).is_file() for name in ("weights.safetensors", "validation.csv"))
        return json.loads((out / "record.json").read_bytes())["fingerprint"] if whole else None
    except (FileNotFoundError, ValueError):
        return None


def inputs_for(system: str, paths: Sequence[Path]) -> list[Path]:
    """Files stand for themselves, and a folder for the audio or transcripts in it."""
    medium = next(name for name in runner.system_named(system).media if name in _SUFFIXES)
    files = [
        file
        for path in paths
        for file in (
            [f for f in files_in(path) if f.suffix.lower() in _SUFFIXES[medium]]
            if path.is_dir()
            else [path]
        )
    ]
    if not files:
        mend = f"{system} reads {listed(sorted(_SUFFIXES[medium]))}."
        raise Refusal(
            Problem(
                "missing_file", f"There is no file to predict in {listed(map(str, paths))}", mend
            )
        )
    return files


@contextmanager
def passing_workspace(label: str) -> Iterator[Workspace]:
    """For work on files that will not be seen again."""
    with tempfile.TemporaryDirectory() as folder, progress_bar(label) as on_progress:
        yield Workspace(Path(folder), on_progress=on_progress)
