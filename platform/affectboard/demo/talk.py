"""A synthetic corpus in AVEC 2017's layout, in which planted words move the ratings."""

from pathlib import Path

import numpy as np

from .definitions import write_stand_in

AVEC_RECORDINGS = (34, 14, 16)
DIMENSIONS = ("arousal", "valence", "liking")
PLANTED = {
    "wahnsinn": ("arousal", 1),
    "<laughter>": ("arousal", 1),
    "müde": ("arousal", -1),
    "schön": ("valence", 1),
    "schrecklich": ("valence", -1),
    "gefällt": ("liking", 1),
    "langweilig": ("liking", -1),
}
_FILLERS = (
    "ja also das ist und der die ein ich du wir es so dann aber auch noch mal eben halt nicht war "
    "hat mit von für über wasser hahn film werbung musik bild farbe ende anfang frau mann haus bad "
    "küche geht's gibt's gesehen "
    "gedacht vielleicht eigentlich irgendwie genau später zuerst wieder hier dort heute"
)
_STEP = 0.1
_RATERS_DELAY = 1.0


def write_talk(
    folder: Path, recordings: tuple[int, int, int] = (16, 6, 8), seconds: float = 90, seed: int = 0
) -> Path:
    """Write a whole challenge folder. Recordings last `seconds` on average."""
    random = np.random.default_rng(seed)
    for name in ("labels", "transcriptions"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    listing = ["Session,Split"]
    for split, count in zip(("Train", "Devel", "Test"), recordings, strict=True):
        for number in range(1, count + 1):
            name = f"{split}_{number:02d}"
            listing.append(f"{name},{split}")
            _write_recording(folder, name, seconds * random.uniform(0.7, 1.3), random)
    (folder / "recordings.csv").write_text("\n".join(listing) + "\n")
    write_stand_in(folder, "avec-2017", "demo-talk", "Demo: synthetic conversations", "talk.md")
    return folder


def _write_recording(folder: Path, name: str, seconds: float, random: np.random.Generator) -> None:
    times = np.arange(int(seconds / _STEP)) * _STEP
    drift = random.normal(0, 0.012, (len(DIMENSIONS), len(times) + 40))
    ratings = np.stack([np.convolve(row, np.ones(41), "valid") for row in drift])
    turns = []
    start = 0.5
    while start < seconds - 4:
        words = [
            str(random.choice(list(PLANTED) if random.random() < 0.12 else _FILLERS.split()))
            for _ in range(random.integers(2, 9))
        ]
        end = start + 0.35 * len(words)
        turns.append(f"{start:.2f};{end:.2f};'{' '.join(words)}'\n")
        for index, word in enumerate(words):
            if word in PLANTED:
                dimension, sign = PLANTED[word]
                felt = start + 0.35 * (index + 0.5) + _RATERS_DELAY
                ratings[DIMENSIONS.index(dimension)] += (
                    sign * 0.3 * np.exp(-(((times - felt) / 2.5) ** 2))
                )
        start = end + random.exponential(0.8)
    rows = zip(times, *ratings.clip(-1, 1), strict=True)
    lines = (f"'{name}';" + ";".join(f"{value:.6f}" for value in row) + "\n" for row in rows)
    (folder / "labels" / f"{name}.csv").write_text("".join(lines))
    (folder / "transcriptions" / f"{name}.csv").write_text("".join(turns), encoding="utf-8")
