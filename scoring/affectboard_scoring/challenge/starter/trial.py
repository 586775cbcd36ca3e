"""A valid prediction file, for an organizer to try a new track with."""

import numpy as np

from ...contract.splits import TRAIN
from ...scorer.predictions import Predictions
from ..track import Track


def sample_prediction(track: Track, split: str) -> str:
    """A CSV of training labels drawn at random, so it tells nothing about withheld ones."""
    manifest = track.manifest(split)
    random = np.random.default_rng(0)
    values = np.zeros((len(manifest.targets), manifest.rows))
    for drawn, labels in zip(values, track.labels_of(TRAIN).values, strict=True):
        if len(known := labels[~np.isnan(labels)]):
            drawn[:] = random.choice(known, len(drawn))
    return Predictions(manifest, values, texts=track.kind.texts).to_csv()
