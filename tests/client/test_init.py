import tomllib

import numpy as np
import pandas as pd
import pytest

from affectboard_scoring import load_challenge
from affectboard_scoring.challenge.downloads import downloads
from tests.support.field import MAKERS, Field, as_text, write


def labels_by_kind(challenge):
    """A track of parts counts as its parts."""
    found = set()
    for track in challenge.tracks:
        parts = [part.slug for part in getattr(track.kind.options, "parts", [])] or [""]
        for kind, _ in map(track.kind.part, parts):
            name = kind.name.replace("continuous", "regression")
            found.add((track.definition.labels, name, len(kind.targets), kind.options.has_frames))
    return found


@pytest.mark.parametrize("name", MAKERS)
def test_it_finds_what_each_example_defines(name, tmp_path, affectboard):
    field = Field(name, tmp_path, seed=3)
    assert "Valid" in affectboard("init", field.corpus)
    guessed, written = load_challenge(field.corpus), load_challenge(field.definition, field.corpus)
    assert labels_by_kind(guessed) == labels_by_kind(written)
    for ours in guessed.tracks:
        theirs = next(t for t in written.tracks if t.definition.labels == ours.definition.labels)
        assert ours.items.ids.equals(theirs.items.ids) and ours.splits == theirs.splits
        assert bool(ours.data.group) == bool(theirs.data.group)
        assert ours.data.text == theirs.data.text[:1]
        if ours.kind.options.has_frames:
            assert np.array_equal(ours.labels.values, theirs.labels.values, equal_nan=True)


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "clip": [f"c{number}" for number in random.permutation(120)],
            "part": np.repeat(["lernen", "geheim"], [80, 40]),
            "mood": random.choice(["calm", "tense", "glad"], 120),
            "joy": random.random(120).round(2),
        }
    )


@pytest.fixture
def init(tmp_path, affectboard):
    def run(files, code=0):
        for path, content in files.items():
            write(tmp_path / path, content if isinstance(content, str) else as_text(content))
        said = affectboard("init", tmp_path, code=code)
        return said if code else tomllib.loads((tmp_path / "challenge.toml").read_text())

    return run


def test_splits_under_names_of_their_own(init, rows):
    found = init({"all.csv": rows.rename(columns={"part": "Fold"})})
    assert found["data"]["split_column"] == "Fold"
    assert found["data"]["splits"] == {"train": ["lernen"], "test": ["geheim"]}


def test_files_under_names_of_their_own(init, rows):
    found = init(
        {f"gold/{name}.csv": own.drop(columns="part") for name, own in rows.groupby("part")}
    )
    assert found["tracks"][0]["labels"] == "gold/{split}.csv"
    assert found["data"]["splits"] == {"train": ["lernen"], "test": ["geheim"]}


def test_a_second_test_set_and_media_in_a_folder_for_each_split(init, rows):
    rows["part"] = np.repeat(["train", "eval1", "eval2"], 40)
    files = {f"set_{name}.csv": own.drop(columns="part") for name, own in rows.groupby("part")}
    files |= {f"wav/{row.part}/{row.clip}.wav": "RIFF" for row in rows.itertuples()}
    data = init(files)["data"]
    assert data["audio"] == "wav/{split}"
    assert data["splits"] == {"test": ["eval1"], "eval2": ["eval2"]}


def test_tables_are_joined_by_their_ids(init, rows):
    rows["usage"] = np.repeat(["Training", "PublicTest"], [80, 40])
    rows["actor_id"] = np.arange(120) // 10
    rows.loc[::7, "joy"] = -99
    found = init({"meta.csv": rows[["clip", "usage", "actor_id"]], "y.csv": rows[["clip", "joy"]]})
    assert (found["data"]["items"], found["data"]["group"]) == ("meta.csv", "actor_id")
    assert [track["not_rated"] for track in found["tracks"]] == [["-99.0"]]


def test_tables_without_header(init, rows):
    parts = {"train.tsv": rows[:80], "test.tsv": rows[80:]}
    options = {"sep": "\t", "header": False, "index": False, "columns": ["clip", "joy"]}
    found = init({path: own.to_csv(**options) for path, own in parts.items()})
    assert (len(found["data"]["header"]), found["tracks"][0]["targets"]) == (2, ["column_2"])


def test_frames_in_one_table_for_each_split(init):
    random, files = np.random.default_rng(0), {}
    for split in ("train", "test"):
        frames = {"video": np.repeat([f"{split}{one}" for one in "abc"], 30)}
        frames |= {"time": np.tile(np.arange(30) * 0.04, 3).round(2), "pain": random.random(90)}
        files[f"{split}.csv"] = pd.DataFrame(frames)
    assert [(track["targets"], track["step"]) for track in init(files)["tracks"]] == [
        (["pain"], 0.04)
    ]


@pytest.mark.parametrize("column", ["text", "label_text", "rationale", "notes"])
@pytest.mark.parametrize("varied", [False, True])
def test_no_label_is_handed_out(init, rows, tmp_path, column, varied):
    ending = " in " + rows["clip"] if varied and column != "text" else ""
    rows[column] = "sounds very " + rows.mood + ending
    rows["split"] = np.repeat(["train", "test"], [80, 40])
    files = {"labels.csv": rows.drop(columns="part"), "answers.md": "calm"}
    files |= {
        f"transcripts/{row.clip}.csv": f"word,mood\nso,{row.mood}" for row in rows.itertuples()
    }
    init(files)
    (given,) = downloads(load_challenge(tmp_path))
    lines = [line for text in given.files.values() for line in text.splitlines()]
    tested = [line for line in lines if line.split(",")[0] in set(rows["clip"][80:])]
    assert tested and not any(mood in line for line in tested for mood in set(rows.mood))


def test_a_class_is_no_part_of_the_key(init, rows):
    rows = rows.assign(take=rows.groupby("mood").cumcount(), split=np.tile(["train", "test"], 60))
    rows = rows.sample(frac=1, random_state=0)
    found = init({"labels.csv": rows[["mood", "take", "split", "joy"]]})
    assert found["data"]["by_position"] and ["mood"] in [one["targets"] for one in found["tracks"]]


def test_recordings_that_nothing_divides_are_not_taken_for_tables(init, rows):
    trace = pd.DataFrame({"time": np.arange(120) / 10, "joy": rows.joy})
    files = {f"gold/{split}_{one}.csv": trace for split in ("train", "test") for one in range(3)}
    assert "which split each recording is in" in init(files, code=2)


def test_it_never_overwrites_and_says_what_is_left(init, rows, tmp_path):
    assert "No labels were found" in init({"EULA.md": "Ours"}, code=2)
    said = init({"labels.csv": rows.drop(columns="part")}, code=2)
    assert "Correct what follows" in said and "data.split_column" in said
    write(tmp_path / "challenge.toml", "mine")
    assert "exists already" in init({}, code=2)
    kept = [(tmp_path / name).read_text() for name in ("EULA.md", "challenge.toml")]
    assert kept == ["Ours", "mine"]


def test_a_column_of_lists_and_media_in_a_folder_for_each_speaker(init, rows):
    rows["part"] = np.repeat(["train", "test"], [80, 40])
    rows["mood"] = rows["mood"].replace({"tense": "calm, glad"})
    clips = {f"wav/s{number % 5}/{clip}.wav": "" for number, clip in enumerate(rows["clip"])}
    definition = init({"labels.csv": rows.drop(columns="joy")} | clips)
    assert definition["data"]["audio"] == "wav"
    assert definition["tracks"][0]["kind"] == "multilabel"
    assert definition["tracks"][0]["classes"] == ["calm", "glad"]


def test_a_table_of_words_without_a_header(init, rows):
    text = rows[["clip", "part", "mood"]].to_csv(header=False, index=False, sep=" ")
    definition = init({"protocol.txt": text.replace("lernen", "train").replace("geheim", "test")})
    assert definition["data"]["header"] == ["column_1", "column_2", "column_3"]
    assert definition["tracks"][0]["targets"] == ["column_3"]


def test_a_rate_for_each_recording(init, rows):
    videos = rows[["clip"]][:12].assign(split=["train"] * 8 + ["test"] * 4, fps=[24, 30] * 6)
    random = np.random.default_rng(0)
    files = {
        f"lab/{clip}.csv": pd.DataFrame({"time": np.arange(9) / fps, "joy": random.random(9)})
        for clip, fps in zip(videos["clip"], videos["fps"], strict=True)
    }
    assert init(files | {"videos.csv": videos})["tracks"][0]["rate"] == "fps"
