"""Peak memory and time at A-VB's size, on 59,201 synthetic clips.

It needs 11 GB of disk and ten to twenty minutes.

Features are made a shard at a time, so one shard is really extracted, and its rows stand in for the
others. A last shard is left to the run itself, so that the extractor's memory counts towards its
peak.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from affectboard.demo.bursts import A_VB_CLIPS, A_VB_SPEAKERS, write_bursts
from affectboard_baselines import runner
from affectboard_baselines.model import Model
from affectboard_baselines.options import Options
from affectboard_baselines.workspace import Progress, Workspace
from affectboard_scoring import Track, load_challenge

from .harness import duration, report

ONE_EPOCH = Options(epochs=1, device="cpu")
MOST_BYTES = 4e9


def decode(system: str, track: Track, workspace: Workspace) -> None:
    runner.audio_report(system, track, workspace)


def extract(system: str, track: Track, workspace: Workspace) -> None:
    runner.extract_shard(
        system,
        track,
        ONE_EPOCH,
        workspace,
        runner.missing_shards(system, track, ONE_EPOCH, workspace)[0],
    )


def fill_shards(system: str, track: Track, workspace: Workspace) -> None:
    import torch
    from safetensors.torch import load_file

    features = runner.recipe_for(system, track, ONE_EPOCH, workspace).features
    missing = features.missing()
    rows = load_file(next(workspace.folder.glob(f"features/{missing[0].rpartition('-')[0]}-*")))[
        "features"
    ]
    for name in missing[1:]:
        size = len(features.shards[name].places)
        shard = Model({"features": rows[torch.randint(len(rows), (size,))]}, {})
        workspace.shared.put(f"features/{name}.safetensors", shard.to_bytes())


def train(system: str, track: Track, workspace: Workspace) -> None:
    runner.train(system, track, ONE_EPOCH, workspace, workspace.folder / "out")


def measured(
    stage: Callable[[str, Track, Workspace], None], system: str, folder: Path
) -> tuple[str, int]:
    """The time of each part of a stage, and this process's peak memory."""
    seconds: dict[str, float] = {}
    latest, since = "Starting", time.perf_counter()

    def on_progress(progress: Progress) -> None:
        nonlocal latest, since
        seconds[latest] = seconds.get(latest, 0) + time.perf_counter() - since
        latest, since = progress.stage, time.perf_counter()

    stage(
        system,
        load_challenge(folder / "corpus").track("high"),
        Workspace(folder / "cache", on_progress=on_progress),
    )
    on_progress(Progress("", 0, 0))
    parts = ", ".join(
        f"{name.lower()} {duration(taken)}" for name, taken in seconds.items() if name != "Starting"
    )
    return parts, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def main() -> None:
    stages = [("decoding", decode, "end2you")]
    for system in ("egemaps", "compare", "pretrained-audio"):
        stages += [(f"{system}, one shard", extract, system), ("", fill_shards, system)]
        stages += [(f"{system}, the head or an epoch of five seeds", train, system)]
    stages += [("end2you, an epoch", train, "end2you")]
    with tempfile.TemporaryDirectory() as scratch:
        write_bursts(Path(scratch) / "corpus", A_VB_CLIPS, A_VB_SPEAKERS, seconds=2.2)
        for title, stage, system in stages:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                parts, peak = fresh.submit(measured, stage, system, Path(scratch)).result()
            if title:
                report(title, f"{peak / 1e9:.2f} GB; {parts}", "4 GB", peak < MOST_BYTES)


if __name__ == "__main__":
    main()
