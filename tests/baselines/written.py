"""Synthetic texts and timed transcripts whose words give the labels of the planted tracks away."""

import numpy as np
import pandas as pd

from .planted import FEATURES, TRACKS, define, labels_from, write_planted

# For each feature, the words that say it is low and high; the last two say nothing.
LATIN = "young old sad glad dull blue bare green pale red calm wild safe rare never usual so the"
CHINESE = "少 老 悲 喜 暗 蓝 秃 绿 淡 红 静 狂 安 稀 无 常 的 了"
THAI = "เด็ก แก่ เศร้า ดีใจ มืด ฟ้า โล้น เขียว ซีด แดง สงบ ป่า ปลอดภัย หายาก ไม่เคย ปกติ ครับ นะ"
SCRIPTS = {"latin": (LATIN, " "), "chinese": (CHINESE, ""), "thai": (THAI, "")}


def text_of(features, random, script="latin"):
    """A word is said the more often, the further its feature lies from zero."""
    words, space = SCRIPTS[script][0].split(), SCRIPTS[script][1]
    said = [
        words[2 * place + (value > 0)]
        for place, value in enumerate(features.tolist())
        for _ in range(round(abs(value) * 1.3))
    ]
    return space.join(random.permutation([*said, *words[-2:]])) + "!"


def write_texts(folder, script="latin", sizes=(200, 80, 40), **data):
    features, random = write_planted(folder, sizes, text="text", **data), np.random.default_rng(0)
    table = pd.read_csv(folder / "labels.csv")
    table["text"] = [text_of(row, random, script) for row in features.to_numpy()]
    table.to_csv(folder / "labels.csv", index=False)
    return folder


def write_timed(folder, slug, sizes=(6, 2, 1), turns=20):
    """One of the tracks, on frames of 1 s. A turn fills the middle of 8 s that share its labels."""
    random, tables = np.random.default_rng(0), []
    (folder / "transcripts").mkdir(parents=True)
    for number, split in enumerate(np.repeat(["train", "validation", "test"], sizes)):
        features = random.normal(size=(turns, FEATURES))
        lines = (
            f"{8 * n + 3};{8 * n + 4};{text_of(row, random)}" for n, row in enumerate(features)
        )
        (folder / f"transcripts/talk{number}.csv").write_text("\n".join(lines))
        keys = {"id": f"talk{number}", "split": split, "timestamp": np.arange(8.0 * turns)}
        tables.append(pd.DataFrame(keys | labels_from(features.repeat(8, axis=0), random)))
    pd.concat(tables).to_csv(folder / "labels.csv", index=False)
    items = pd.concat(tables)[["id", "split"]].drop_duplicates()
    items.to_csv(folder / "items.csv", index=False)
    track = {"slug": slug, "labels": "labels.csv", "step": 1.0} | TRACKS[slug]
    if "parts" in track:  # a track of frames must list its classes
        colours = {"classes": ["blue", "green", "red"]}
        track["parts"] = [
            one | colours if "colour" in one["targets"] else one for one in track["parts"]
        ]
    define(folder, {"id": "id", "items": "items.csv", "transcripts": "transcripts"}, [track])
    return folder
