"""What the commands do, for a participant who has a challenge folder and no site."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from affectboard_scoring import Challenge, Problem, Refusal, Track
from affectboard_scoring.contract.problems import listed

from . import runner
from .console import progress_bar
from .folders import files_in
from .media.decoding import SUFFIXES
from .options import Options
from .system import System
from .systems import SYSTEMS, system_named
from .workspace import Workspace

_SUFFIXES = {"audio": SUFFIXES, "transcripts": {".csv", ".tsv", ".txt"}}


def runs_for(
    challenge: Challenge, names: Sequence[str], slugs: Sequence[str]
) -> list[tuple[System, Track]]:
    """The named systems, or else the papers' own, on each track that they suit."""
    tracks = [challenge.track(slug) for slug in slugs] or challenge.tracks
    systems = [system_named(name) for name in names]
    for system in systems:
        if not any(map(system.suits, tracks)):
            raise runner.unsuited(system, tracks[0])
    systems = systems or [system for system in SYSTEMS.usable() if system.paper]
    runs = [(system, track) for system in systems for track in tracks if system.suits(track)]
    if not runs:
        cause = f"No system suits {listed(track.slug for track in tracks)}"
        mend = "Add the audio or transcripts, or name their folder with --data."
        raise Refusal(Problem("unsuited", cause, mend))
    return runs


def train_unless_done(
    system: str, track: Track, options: Options, cache: Path, out: Path, say: Callable[[str], None]
) -> None:
    """Train into `out`, unless it holds this very run, and say the validation scores."""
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
            record = runner.train(system, track, options, workspace, out)
            for line in record["notes"][len(report) :]:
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


def inputs_for(system: System, paths: Sequence[Path]) -> list[Path]:
    """Files stand for themselves, and a folder for those in it that the system reads."""
    suffixes = {suffix for medium in system.media for suffix in _SUFFIXES.get(medium, ())}
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif suffixes:
            files += [file for file in files_in(path) if file.suffix.lower() in suffixes]
        else:
            files += files_in(path)
    if not files:
        cause = f"There is no file to predict in {listed(map(str, paths))}"
        mend = f"{system.name} reads {listed(sorted(suffixes))}." if suffixes else "Check the path."
        raise Refusal(Problem("missing_file", cause, mend))
    return files


@contextmanager
def passing_workspace(label: str) -> Iterator[Workspace]:
    """For work on files that will not be seen again."""
    with tempfile.TemporaryDirectory() as folder, progress_bar(label) as on_progress:
        yield Workspace(Path(folder), on_progress=on_progress)
