"""A made-up corpus of time-continuous ratings, from the clips of `emogator-10`.

Nobody rated it. Each speaker's clips are joined with pauses into one recording. While a clip
sounds, arousal and valence have values that were invented for its emotion. They are then smoothed
and delayed, as a rater's are. Only the speakers of training and validation are used.

    python -m benchmarks.made_up_timeline EMOGATOR OUT
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from affectboard_baselines.media.decoding import RATE, decode_clip

DELAY, SMOOTHING, STEP = 3.0, 3.0, 0.1  # seconds
INVENTED = {  # arousal, valence
    "Amusement": (0.4, 0.8),
    "Awe": (-0.2, 0.5),
    "Disgust": (0.1, -0.7),
    "Distress": (0.5, -0.7),
    "Elation": (0.8, 0.9),
    "Embarrassment": (-0.4, -0.3),
    "Fear": (0.8, -0.6),
    "Sadness": (-0.7, -0.8),
    "Surprise": (0.6, 0.4),
    "Triumph": (0.7, 0.7),
}
DEFINITION = f"""slug = "made-up-timeline"
title = "A made-up timeline of EmoGator's clips"

[data]
items = "recordings.csv"
id = "Recording"
audio = "audio"

[[tracks]]
slug = "affect"
kind = "continuous"
labels = "labels"
targets = ["arousal", "valence"]
step = {STEP}
metrics = ["ccc", "pcc"]
"""


def write_timeline(emogator: Path, out: Path, speakers: tuple[int, int] = (60, 25)) -> Path:
    """`speakers` is how many to take of training and of validation."""
    clips = pd.read_csv(emogator / "labels/data_info.csv")
    clips = clips.merge(pd.read_csv(emogator / "labels/type_info.csv"))
    random, listing = np.random.default_rng(0), ["Recording,Split"]
    for name in ("audio", "labels"):
        (out / name).mkdir(parents=True)
    for split, count in zip(("Train", "Val"), speakers, strict=True):
        for name, own in list(clips[clips.Split == split].groupby("Speaker"))[:count]:
            sound, felt = _joined(emogator, own.sample(frac=1, random_state=random), random)
            soundfile.write(out / f"audio/{name}.wav", sound, RATE)
            _ratings(felt).to_csv(out / f"labels/{name}.csv", index=False, float_format="%.4f")
            listing.append(f"{name},{split}")
    (out / "recordings.csv").write_text("\n".join(listing) + "\n")
    (out / "challenge.toml").write_text(DEFINITION)
    return out


def _joined(emogator: Path, clips: pd.DataFrame, random: np.random.Generator):
    """The samples, and the values of each step."""
    sounds, felt, step = [], [], round(STEP * RATE)
    for clip in clips.itertuples():
        samples = decode_clip(emogator / f"audio/{clip.File_ID.strip('[]')}.mp3").samples
        pause = random.integers(2, 10)
        sounds.append(np.pad(samples, (0, -len(samples) % step + pause * step)))
        felt += [INVENTED[clip.Emotion]] * (len(sounds[-1]) // step - pause) + [(0, 0)] * pause
    return np.concatenate(sounds), felt


def _ratings(felt: list[tuple[float, float]]) -> pd.DataFrame:
    table = pd.DataFrame(felt, columns=["arousal", "valence"])
    table = table.rolling(round(SMOOTHING / STEP), center=True, min_periods=1).mean()
    table = table.shift(round(DELAY / STEP), fill_value=0)
    table.insert(0, "timestamp", table.index * STEP)
    return table


if __name__ == "__main__":
    write_timeline(*map(Path, sys.argv[1:]))
