"""Synthetic tracks of any kind and layout, whose labels follow from features that are known."""

import numpy as np
import pandas as pd
import tomli_w

from affectboard_scoring import load_challenge

FEATURES = 8
LEVELS = ["none", "low", "some", "high"]
_NUMBERS = {"kind": "regression", "targets": ["age", "joy"], "metrics": ["ccc"]}
_CLASSES = {"kind": "classification", "targets": ["colour"], "metrics": ["uar"]}
_ORDERED = {"targets": ["level"], "classes": LEVELS, "ordered": True, "metrics": ["kappa"]}
_LABELS = {"kind": "multilabel", "targets": ["rare", "usual"], "metrics": ["f1"]}
TRACKS = {
    "numbers": _NUMBERS,
    "classes": _CLASSES,
    "ordered": _CLASSES | _ORDERED,
    "labels": _LABELS,
    "scores": {"kind": "detection", "targets": ["rare"], "metrics": ["auc", "log_loss"]},
    "probabilities": _CLASSES | {"kind": "detection", "classes": ["blue", "green", "red"]},
    "parts": {
        "formula": "(first + second + third) / 3",
        "parts": [
            {"slug": "first"} | _NUMBERS,
            {"slug": "second"} | _CLASSES,
            {"slug": "third"} | _LABELS,
        ],
    },
}


def labels_from(features, random):
    """One column for each target of TRACKS."""
    noisy = features + random.normal(0, 0.3, features.shape)
    return {
        "age": (40 + 9 * noisy[:, 0]).round(1),
        "joy": noisy[:, 1].round(3),
        "colour": np.array(["blue", "green", "red"])[(noisy[:, 2:5] + [1.2, 0, 0]).argmax(1)],
        "level": np.array(LEVELS)[np.searchsorted([0.2, 0.8, 1.4], noisy[:, 5])],
        "rare": (noisy[:, 6] > 1.2).astype(int),
        "usual": (noisy[:, 7] > 0).astype(int),
    }


def write_planted(folder, sizes=(200, 80, 80), **data):
    """A challenge with TRACKS, and each item's features by its id. `data` goes under [data]."""
    random, count = np.random.default_rng(0), sum(sizes)
    features = random.normal(size=(count, FEATURES))
    ids = [f"clip{number:04}" for number in range(count)]
    splits = np.repeat(["train", "validation", "test"], sizes)
    speakers = [f"{split}{number % 10}" for number, split in enumerate(splits)]
    table = {"id": ids, "split": splits, "speaker": speakers} | labels_from(features, random)
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_csv(folder / "labels.csv", index=False)
    tracks = [{"slug": slug, "labels": "labels.csv"} | track for slug, track in TRACKS.items()]
    define(folder, {"id": "id", "group": "speaker"} | data, tracks)
    return pd.DataFrame(features, ids, [f"f{number}" for number in range(FEATURES)])


def define(folder, data, tracks):
    definition = {"slug": "planted", "title": "Planted", "data": data, "tracks": tracks}
    (folder / "challenge.toml").write_text(tomli_w.dumps(definition))


def track_in(folder, slug):
    return load_challenge(folder).track(slug)
