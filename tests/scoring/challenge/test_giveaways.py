"""Ids, orders and tags that tell the labels are refused; those that only look orderly are not."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import tomli_w

from affectboard_scoring import ChallengeError, load_challenge
from affectboard_scoring.challenge.giveaways import refuse_giveaways

CLASSES = np.array(["Anger", "Fear", "Joy", "Sadness"])
SPEAKERS, EACH = 24, 12


def corpus(seed=0):
    """Synthetic items with random labels and neutral ids."""
    random = np.random.default_rng(seed)
    speaker = np.repeat(np.arange(SPEAKERS), EACH)
    code = random.integers(len(CLASSES), size=len(speaker))
    return pd.DataFrame(
        {
            "File_ID": [f"clip{n}" for n in random.permutation(len(speaker))],
            "Split": np.where(speaker < SPEAKERS // 2, "Train", "Test"),
            "Speaker": speaker,
            "Take": np.tile(np.arange(EACH), SPEAKERS),
            "Code": code,
            "Emotion": CLASSES[code],
            "Valence": random.random(len(speaker)).round(2),
        }
    )


def search(folder, table, **data):
    table.to_csv(folder / "labels.csv", index=False)
    tracks = [
        {"slug": "class", "kind": "classification", "targets": ["Emotion"]},
        {"slug": "rating", "kind": "regression", "targets": ["Valence"]},
    ]
    definition = {
        "slug": "c",
        "title": "C",
        "data": {"items": "labels.csv", "group": "Speaker", **data},
        "tracks": [track | {"labels": "labels.csv"} for track in tracks],
    }
    (folder / "challenge.toml").write_text(tomli_w.dumps(definition))
    refuse_giveaways(load_challenge(folder))


def named(table, pattern):
    return table.assign(File_ID=[pattern.format(**row) for row in table.to_dict("records")])


def numbered(table):
    return table.assign(File_ID=[f"clip{n}" for n in range(len(table))])


def in_turn(table):
    return numbered(table.assign(Emotion=CLASSES[table.Take // 3]))


def on_test_only(table):
    return table.assign(
        File_ID=table.File_ID + ("_" + table.Emotion).where(table.Split == "Test", "")
    )


GIVEAWAYS = {
    "abbreviation": lambda t: named(t, "{Speaker}_{Emotion:.3}_{Take}"),
    "number field": lambda t: named(t, "03-01-{Code:02d}-{Take:02d}-{Speaker:02d}"),
    "one letter": lambda t: named(t, "{Speaker:02d}a{Take:02d}{Emotion:.1}b"),
    "digit": lambda t: named(t, "{Speaker:02d}{Code}{Take:02d}"),
    "folder": lambda t: named(t, "{Emotion}/{File_ID}"),
    "rating": lambda t: named(t, "{File_ID}_v{Valence:.2f}"),
    "one class": lambda t: t.assign(File_ID=t.File_ID + np.where(t.Code == 0, "_x", "")),
    "test only": on_test_only,
    "sorted by class": lambda t: numbered(t.sort_values(["Code", "Speaker"])),
    "sorted by rating": lambda t: numbered(t.sort_values("Valence")),
    "classes in turn": in_turn,
}


@pytest.mark.parametrize("edit", GIVEAWAYS.values(), ids=GIVEAWAYS)
def test_a_giveaway_is_refused_with_evidence_unless_the_labels_are_public(tmp_path, edit):
    table = edit(corpus())
    with pytest.raises(ChallengeError, match="affectboard prepare") as refusal:
        search(tmp_path, table)
    shown, _, label = refusal.value.problems[0].examples[0].partition(" is ")
    item = table.set_index("File_ID").loc[shown]
    assert item.Split == "Test"
    assert item.Emotion == label or (label == "high in Valence" and item.Valence > 0.45)
    search(tmp_path, table, public_labels=True)


def by_speaker(table):
    first = table.groupby("Speaker").transform("first")
    return named(table.assign(Emotion=first.Emotion, Valence=first.Valence), "s{Speaker}_{Take}")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "edit", [numbered, by_speaker, lambda t: named(t, "{Split}_{Speaker}_{Take}")]
)
def test_orderly_ids_that_tell_nothing_pass(tmp_path, edit, seed):
    assert search(tmp_path, edit(corpus(seed))) is None


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3", "ogg"])
def test_a_tag_that_names_the_class_is_refused(tmp_path, ending):
    table = corpus().query("Take < 4")
    (tmp_path / "audio").mkdir()
    for row in table.itertuples():
        with soundfile.SoundFile(
            tmp_path / f"audio/{row.File_ID}.{ending}", "w", 16_000, 1
        ) as file:
            file.title = f"Take {row.Take}, {row.Emotion}"
            file.write(np.zeros(1_600))
    with pytest.raises(ChallengeError, match=r"the files' tags.*title: Take"):
        search(tmp_path, table, audio="audio")


@pytest.mark.parametrize("name", ["emogator-10", "emobank-timeline"])
def test_the_real_corpora_pass(shared, name):
    assert refuse_giveaways(load_challenge(shared / "corpora" / name)) is None
