"""The audio systems on frames: scores on a made-up timeline, and memory at ten times the length.

It downloads Whisper base, and takes a part of the speakers and fewer epochs, to end in minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from affectboard_baselines.media.decoding import RATE
from affectboard_scoring import load_challenge

from .harness import SHARED, report
from .made_up_timeline import DEFINITION, DELAY, STEP, write_timeline

ENCODER = "openai/whisper-base"
SYSTEMS = ("egemaps", "pretrained-audio", "end2you")
SHORTER = 120  # seconds: a whole shard, which is the most that is held at once


def train(folder: Path, system: str, epochs: int) -> int:
    """The command's peak memory, in bytes."""
    command = [str(Path(sys.executable).with_name("affectboard")), "baseline", "train", str(folder)]
    command += ["--system", system, "--epochs", str(epochs), "--encoder", ENCODER]
    command += ["--out", str(folder / "runs"), "--cache", str(folder / "cache")]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return usage.ru_maxrss * 1024


def quality(timeline: Path, system: str, epochs: int = 10) -> None:
    train(timeline, system, epochs)
    run = timeline / "runs/affect" / system
    score = load_challenge(timeline).track("affect").score(run / "validation.csv").score
    delay = json.loads((run / "record.json").read_text())["settings"]["delay"]
    report(
        f"{system}, validation",
        f"CCC {score:.3f}, with a delay of {delay:g} s ({DELAY:g} s put in)",
    )


def looped(timeline: Path, out: Path, seconds: int) -> Path:
    """One recording of this length to train on, and the same to validate on."""
    source = min((timeline / "audio").iterdir())
    samples = soundfile.read(source, dtype="int16")[0]
    ratings = pd.read_csv(timeline / f"labels/{source.stem}.csv")
    frames = np.arange(round(seconds / STEP))
    ratings = ratings.iloc[frames % len(ratings)].assign(timestamp=(frames * STEP).round(1))
    for name in ("audio", "labels"):
        (out / name).mkdir(parents=True)
    for name in "ab":
        with soundfile.SoundFile(out / f"audio/{name}.wav", "w", RATE, 1) as file:
            for first in range(0, seconds * RATE, len(samples)):
                file.write(samples[: seconds * RATE - first])
        ratings.to_csv(out / f"labels/{name}.csv", index=False)
    (out / "recordings.csv").write_text("Recording,Split\na,Train\nb,Val\n")
    (out / "challenge.toml").write_text(DEFINITION)
    return out


def memory(short: Path, long: Path, system: str) -> None:
    before, after = train(short, system, 1), train(long, system, 1)
    measured = f"{before / 1e6:.0f} MB and {after / 1e6:.0f} MB"
    what = f"{system}, recordings of {SHORTER // 60} and {SHORTER // 6} minutes"
    report(what, measured, "at most 15% more", after <= 1.15 * before)


def main() -> None:
    if not (emogator := SHARED / "corpora/emogator-10").is_dir():
        report("skipped", "emogator-10 is absent")
        return
    with tempfile.TemporaryDirectory() as scratch:
        timeline = write_timeline(emogator, Path(scratch, "timeline"), speakers=(12, 5))
        short = looped(timeline, Path(scratch, "short"), SHORTER)
        long = looped(timeline, Path(scratch, "long"), 10 * SHORTER)
        for system in SYSTEMS:
            quality(timeline, system)
            memory(short, long, system)


if __name__ == "__main__":
    main()
