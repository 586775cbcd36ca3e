"""What all text systems do: any kind of track, any script, and prediction from their weights."""

import json

import numpy as np
import pandas as pd
import pytest

from affectboard_baselines import runner
from affectboard_baselines.figures import write_figures
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import Refusal
from tests.baselines.planted import TRACKS, track_in
from tests.baselines.written import write_texts, write_timed
from tests.support.corpora import edit_table, redefine

QUICK = {"short": True, "seeds": 1, "hidden": (32, 16), "rate": 0.02}


@pytest.fixture
def train(request, workspace, tmp_path):
    def train(system, track):
        given = QUICK | {"epochs": 10}
        if system.endswith("-text"):
            given = {"encoder": request.getfixturevalue("encoders")["bert"], "rate": 0.005}
        record = runner.train(system, track, Options(**given), workspace, tmp_path / "run")
        return record, track.score(tmp_path / "run/test.csv", "test").score

    return train


def predicted(folder, *files, track=None):
    model = read_model(folder / "run")
    return runner.predict(model, files, Options(), Workspace(folder / "elsewhere"), track)


def assert_same_as_the_run(table, track, folder):
    written = track.check(folder / "run/test.csv").values
    np.testing.assert_allclose(track.check(table.encode()).values, written, atol=0.01)


@pytest.mark.parametrize(
    ("system", "slug"),
    [
        *(("botw-svr", slug) for slug in TRACKS),
        *(("botw", slug) for slug in ("parts", "ordered", "probabilities")),
        ("tfidf", "parts"),
        ("tfidf", "ordered"),
        ("pretrained-text", "parts"),
        ("finetuned-text", "parts"),
        ("finetuned-text", "probabilities"),
    ],
)
def test_learns_from_texts_and_predicts_new_ones(system, slug, train, tmp_path):
    # An encoder that starts from random weights would learn fewer texts by heart.
    more = {"sizes": (800, 80, 160)} if system == "finetuned-text" else {}
    track = track_in(write_texts(tmp_path, **more), slug)
    assert train(system, track)[1] > (0.65 if slug in ("scores", "probabilities") else 0.5)
    table = pd.read_csv(tmp_path / "labels.csv").query("split == 'test'")
    table[["text", "id"]].to_csv(tmp_path / "new.csv", index=False)
    assert_same_as_the_run(predicted(tmp_path, tmp_path / "new.csv"), track, tmp_path)


@pytest.mark.parametrize("script", ["chinese", "thai"])
@pytest.mark.parametrize("system", ["botw-svr", "tfidf"])
def test_learns_scripts_without_spaces(system, script, train, tmp_path):
    assert train(system, track_in(write_texts(tmp_path, script), "numbers"))[1] > 0.7


@pytest.mark.parametrize("system", ["botw-svr", "botw", "tfidf", "finetuned-text"])
def test_needs_neither_validation_nor_every_text_and_label(system, train, tmp_path):
    def thin_out(table):
        table.loc[:2, "text"] = [None, "?!", "x" * 10_000]
        table.loc[3:40:2, "joy"] = None
        table.loc[45:50, "split"] = "unlabelled"
        table.loc[45:50, ["age", "joy"]] = None
        return table.replace({"split": {"validation": "train"}})

    edit_table(write_texts(tmp_path) / "labels.csv", thin_out)
    record, score = train(system, track_in(tmp_path, "numbers"))
    assert score > 0.5
    assert record["chosen_by"] == "cross-validation"
    assert record["notes"] == ["These texts are empty: clip0000."]


@pytest.mark.parametrize(
    ("system", "slug"),
    [
        ("botw-svr", "labels"),
        ("botw-svr", "ordered"),
        ("botw", "parts"),
        ("pretrained-text", "parts"),
    ],
)
def test_learns_any_kind_from_timed_transcripts(system, slug, train, tmp_path):
    track = track_in(write_timed(tmp_path, slug), slug)
    assert train(system, track)[1] > 0.4
    table = predicted(tmp_path, tmp_path / "transcripts/talk8.csv", track=track)
    assert_same_as_the_run(table, track, tmp_path)


def test_an_items_text_may_be_its_transcript(train, tmp_path):
    table = pd.read_csv(write_texts(tmp_path) / "labels.csv").set_index("id")
    (folder := tmp_path / "transcripts").mkdir()
    for number, (name, text) in enumerate(table.text[1:].items()):
        (folder / f"{name}.txt").write_text(f"0;2.5;'{text}'" if number % 2 else text)
    redefine(tmp_path, data={"id": "id", "transcripts": "transcripts"})
    track = track_in(tmp_path, "numbers")
    record, score = train("tfidf", track)
    assert score > 0.7
    assert record["left_out"] == {"have no transcript": ["clip0000"]}
    files = track.media_files("transcripts", "test")
    assert_same_as_the_run(predicted(tmp_path, *files), track, tmp_path)


def test_new_texts_come_as_lines_or_under_the_challenges_column(train, tmp_path):
    train("tfidf", track_in(write_texts(tmp_path), "labels"))
    (tmp_path / "new.txt").write_text("usual, usual\r\n\r\nnever never\n", encoding="utf-16")
    rows = predicted(tmp_path, tmp_path / "new.txt").splitlines()
    assert rows == ["id,rare,usual", "new-1,0,1", "new-3,0,0"]
    (tmp_path / "new.csv").write_text("id,sentence\n1,usual\n")
    with pytest.raises(Refusal, match=r"new\.csv.*text"):
        predicted(tmp_path, tmp_path / "new.csv")


def test_relevance_finds_the_words_of_texts(train, tmp_path):
    folder = write_texts(tmp_path, "chinese")
    train("botw", track_in(folder, "labels"))
    summary = json.loads((tmp_path / "run/explanation.json").read_text())["dimensions"]
    assert [summary[name]["up"][0]["word"] for name in ("rare", "usual")] == ["稀", "常"]
    samples = json.loads((tmp_path / "run/explanation/1.json").read_text())
    validation = pd.read_csv(folder / "labels.csv", index_col="id").query("split == 'validation'")
    for text in samples["highest"] + samples["errors"]:
        assert "".join(word["text"] for word in text["words"]) == validation.text[text["id"]]
        assert text["label"] == validation.usual[text["id"]]
    shares = {word["word"]: word["relevance"] for word in samples["highest"][0]["words"]}
    assert shares["常"] > 0
    write_figures(tmp_path / "run", tmp_path / "figures", [], 0, 60, Workspace(tmp_path))
    table = pd.read_csv(tmp_path / "figures/texts.csv").query("dimension == 'usual'")
    assert table.query("word == '常'").relevance.mean() > 0
