"""What the commands do, for a participant who has a challenge folder and no site."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from affectboard_scoring import Challenge, Problem, Refusal, Track
from affectboard_scoring.challenge.separation import verify_feature_tables
from affectboard_scoring.contract.problems import listed
from affectboard_scoring.contract.splits import TRAIN, UNLABELLED, VALIDATION

from . import runner
from .console import progress_bar
from .folders import files_in
from .media.decoding import SUFFIXES
from .options import Options
from .system import TEXT, System, media_of
from .systems import default_systems, in_order, system_named
from .task import gives_validation
from .workspace import Workspace

_SUFFIXES = {"audio": SUFFIXES, "transcripts": {".csv", ".tsv", ".txt"}}
_SUFFIXES[TEXT] = {".csv", ".tsv", ".txt", ".xlsx", ".parquet"}


def runs_for(
    challenge: Challenge, names: Sequence[str], slugs: Sequence[str]
) -> list[tuple[System, Track]]:
    """The named systems, or else the default ones, on each track that they suit."""
    tracks = [challenge.track(slug) for slug in dict.fromkeys(slugs)] or challenge.tracks
    systems = [system_named(name) for name in names]
    for system in systems:
        if not any(map(system.suits, tracks)):
            raise runner.unsuited(system, tracks[0])
    runs = [
        (system, track)
        for track in tracks
        for system in in_order(systems)
        or default_systems(track.spec, media_of(track), gives_validation(track))
        if system.suits(track)
    ]
    # An organizer's own folder may never have been checked, and no system may read a test label.
    for track in (track for system, track in runs if system.name == "features"):
        verify_feature_tables(track, challenge.tracks)
    return runs


def train_all(
    runs: Sequence[tuple[System, Track]],
    options: Options,
    cache: Path,
    out: Path,
    say: Callable[[str], None],
) -> None:
    """Each into OUT/TRACK/SYSTEM. A run that is refused does not hold up the others."""
    problems: list[Problem] = []
    for system, track in runs:
        try:
            folder = out / track.slug / system.name
            train_unless_done(system.name, track, options, cache, folder, say)
        except Refusal as refusal:
            if len(runs) == 1:
                raise
            say(f"{system.name} on {track.slug} was not trained: {refusal.problems[0].cause}")
            problems += [one for one in refusal.problems if one not in problems]
    if problems:
        raise Refusal(*problems)


def train_unless_done(
    system: str, track: Track, options: Options, cache: Path, out: Path, say: Callable[[str], None]
) -> None:
    """Train into `out`, unless it holds this very run, and say the validation scores."""
    label = f"{system} on {track.slug}"
    with progress_bar(label) as on_progress:
        finished = {file.parent.name: file.parent for file in out.parent.glob("*/record.json")}
        workspace = Workspace(cache, on_progress=on_progress, finished=finished)
        fingerprint = runner.fingerprint(system, track, options, workspace)
        if _finished_fingerprint(track, out) == fingerprint:
            say(f"{label} is up to date.")
        else:
            report = runner.audio_report(system, track, workspace, options)
            for line in report:
                say(line)
            record = runner.train(system, track, options, workspace, out)
            for line in record["notes"][len(report) :]:
                say(line)
    say(f"{label}, {_scores(track.without_scorer, out)}. The files are in {out}")


def _scores(track: Track, out: Path) -> str:
    if gives_validation(track):
        where, found = VALIDATION, track.score(out / "validation.csv").metrics
        scores = [(metric.title, found[metric.name]) for metric in track.spec.metrics]
    else:
        where, record = "held out of training", json.loads((out / "record.json").read_bytes())
        scores = [(track.spec.ranking.title, record["held_out"])]
    shown = (f"{title} {'undefined' if one is None else f'{one:.4f}'}" for title, one in scores)
    return f"{where}: {', '.join(shown)}"


def _finished_fingerprint(track: Track, out: Path) -> str | None:
    predicted = (f"{split}.csv" for split in track.splits if split not in (TRAIN, UNLABELLED))
    try:
        whole = all((out / name).is_file() for name in ("weights.safetensors", *predicted))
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
        fix = f"{system.name} reads {listed(sorted(suffixes))}." if suffixes else "Check the path."
        raise Refusal(Problem("missing_file", cause, fix))
    return files


@contextmanager
def passing_workspace(label: str) -> Iterator[Workspace]:
    """For work on files that will not be seen again."""
    with tempfile.TemporaryDirectory() as folder, progress_bar(label) as on_progress:
        yield Workspace(Path(folder), on_progress=on_progress)
