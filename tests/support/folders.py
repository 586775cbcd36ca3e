"""Write a small challenge folder from texts."""

import numpy as np
import pandas as pd

from affectboard_scoring import load_challenge
from affectboard_scoring.challenge.downloads import downloads


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content.read_bytes()
        (folder / name).write_bytes(data)


def challenge_of(folder, definition, files):
    write_files(folder, files | {"challenge.toml": f'slug = "c"\ntitle = "C"\n{definition}'})
    challenge = load_challenge(folder)
    challenge.verify()
    return challenge


def unpacked(challenge, folder):
    """All that participants will have in the end."""
    for download in downloads(challenge):
        write_files(folder, download.files)
    return load_challenge(folder)


def ratings_table():
    """Synthetic labels as an organizer might have them, without any definition."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "clip": [f"c{number}" for number in random.permutation(90)],
            "split": np.repeat(["train", "dev", "test"], 30),
            "speaker": np.repeat([f"s{number}" for number in range(18)], 5),
            "valence": random.random(90).round(3),
            "arousal": random.random(90).round(3),
        }
    )
