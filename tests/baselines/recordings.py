"""A synthetic corpus of recordings whose ratings follow a tone's pitch, some seconds late."""

import numpy as np
import pandas as pd
import soundfile

from affectboard_baselines.media.decoding import RATE
from tests.support.folders import challenge_of

DELAY = 2
NUMBERS = 'kind = "continuous"\ntargets = ["height"]\nstep = 0.1'
PARTS = """
time = "milliseconds"
step = 0.1
formula = "(height + register) / 2"
parts = [
    { slug = "height", kind = "regression", targets = ["height"], metrics = ["ccc"] },
    { slug = "register", kind = "classification", targets = ["register"], metrics = ["uar"] },
]
"""


def recordings(folder, seconds, track=NUMBERS, swing=1.0):
    """The track of a new folder. `seconds` has the length of each split's recordings.

    The pitch takes a new course every `swing` seconds.
    """
    random, listing = np.random.default_rng(0), ["name,split,fps"]
    for name in ("audio", "labels"):
        (folder / name).mkdir(parents=True)
    for split, lengths in seconds.items():
        for number, length in enumerate(lengths):
            name, fps = f"{split}{number}", 10 if "step" in track else 5 + number
            listing.append(f"{name},{split},{fps}")
            turns = np.arange(0, length + swing, swing)
            heights = random.permutation(np.linspace(-1, 1, len(turns)))
            hertz = 300 * 2 ** np.interp(np.arange(length * RATE) / RATE, turns, heights)
            sound = 0.3 * np.sin(2 * np.pi * hertz.cumsum() / RATE)
            soundfile.write(folder / f"audio/{name}.wav", sound, RATE)
            times = np.arange(length * fps) / fps
            rated = np.interp(times - DELAY, turns, heights)
            table = {
                "timestamp": (times * 1000).round() if "milliseconds" in track else times,
                "height": rated,
                "register": np.where(rated > 0, "high", "low"),
            }
            pd.DataFrame(table).to_csv(folder / f"labels/{name}.csv", index=False)
    data = '[data]\nitems = "items.csv"\nid = "name"\naudio = "audio"'
    definition = f'{data}\n[[tracks]]\nslug = "t"\nlabels = "labels"\n{track}'
    return challenge_of(folder, definition, {"items.csv": "\n".join(listing)}).track("t")
