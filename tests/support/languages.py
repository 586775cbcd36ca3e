"""A small synthetic challenge in the layout of fixtures/examples/semeval-2025.

Its tracks a-LANG and b-LANG have the same ids and columns, so only a file's name tells them apart.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from .corpora import redefine
from .forms import zipped

EXAMPLE = Path(__file__).parents[2] / "fixtures/examples/semeval-2025"
LANGUAGES = {"deu": "German", "esp": "Spanish", "rus": "Russian"}
EMOTIONS = ["anger", "fear", "joy"]
ITEMS = 40


def table(language, split="test", seed=0, highest=1):
    values = np.random.default_rng(seed).integers(0, highest + 1, (ITEMS, len(EMOTIONS)))
    ids = [f"{language}_{split}_{number:03}" for number in range(ITEMS)]
    return pd.DataFrame(values, pd.Index(ids, name="id"), EMOTIONS).reset_index()


def write_languages(folder, languages=LANGUAGES, edit=None, **changes):
    shutil.copytree(EXAMPLE, folder)
    (folder / "README.md").write_text("Synthetic texts.")
    seeds = iter(range(10_000, 20_000))
    for task, highest in (("a", 1), ("b", 3)):
        for split in ("train", "dev", "test"):
            (place := folder / f"track_{task}" / split).mkdir(parents=True)
            for language in languages:
                labels = table(language, split, next(seeds), highest)
                labels.insert(1, "text", [f"A synthetic text, {name}" for name in labels.id])
                labels.to_csv(place / f"{language}.csv", index=False)

    def with_languages(definition):
        for track in definition["tracks"]:
            track["for_each"] = languages
        if len(languages) == 1:
            del definition["boards"]
        if edit:
            edit(definition)

    redefine(folder, with_languages, licence_mode="online", **changes)
    return folder


def csv(language, seed=0, split="test"):
    return table(language, split, seed).to_csv(index=False).encode()


def files(seed=0, task="a", languages=LANGUAGES, split="test"):
    return {f"track_{task}/pred_{one}.csv": csv(one, seed, split) for one in languages}


def archive(seed=0, **options):
    return zipped(files(seed, **options))
