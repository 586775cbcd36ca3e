"""Small synthetic challenges, and predictions for them."""

import tomllib

import numpy as np
import pandas as pd
import tomli_w

from affectboard.demo.bursts import write_bursts
from affectboard_scoring import Predictions


def small_bursts(folder, seconds=None, **changes):
    write_bursts(folder, clips=(80, 40, 60), speakers=(8, 5, 10), seconds=seconds)
    return redefine(folder, **changes)


def redefine(folder, edit=None, **changes):
    path = folder / "challenge.toml"
    definition = tomllib.loads(path.read_text()) | changes
    if edit:
        edit(definition)
    path.write_text(tomli_w.dumps(definition))
    return folder


def edit_table(path, edit):
    table = pd.read_csv(path)
    edited = edit(table)
    (table if edited is None else edited).to_csv(path, index=False)


def predictions(track, seed=0, noise=0.5, split="test"):
    """A clean file: the labels, with the share `noise` of them taken from other rows."""
    random, labels = np.random.default_rng(seed), np.nan_to_num(track.answer_key(split).values)
    values = np.where(random.random(labels.shape) < noise, random.permuted(labels, axis=1), labels)
    return Predictions(track.manifest(split), values).to_csv().encode()
