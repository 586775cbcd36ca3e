import shutil

import pytest

from tests.support.corpora import edit_table, redefine
from tests.support.field import Field, write


@pytest.fixture
def podcast(tmp_path):
    field = Field("podcast", tmp_path)
    shutil.copytree(field.definition, field.corpus, dirs_exist_ok=True)
    edit_table(field.corpus / "labels_consensus.csv", lambda rows: rows.assign(Words="so it is"))
    write(field.corpus / "kit/run.py", "print()")
    write(field.corpus / ".DS_Store", "")
    return field


def test_it_says_what_is_withheld_and_left_out(podcast, affectboard):
    found = affectboard("check", podcast.corpus, "--json")
    category, sizes = found["tracks"][0], map(len, podcast.tables["labels_consensus.csv"])
    assert category["withheld"] == ["EmoClass", "SpkrID", "Gender"]
    assert [(one["items"], one["groups"], one["labels"]) for one in category["splits"]] == list(
        zip(sizes, [8, 8, 8], ["given", "given", "withheld"], strict=True)
    )
    assert found["unused_columns"] == {"labels_consensus.csv": ["Words"]}
    assert found["unused_files"] == ["kit/run.py"]
    said = affectboard("check", podcast.corpus)
    assert all(words in said for words in ("Macro-F1", "Words in", "data.text", "[[downloads]]"))


def test_it_names_the_pages_that_become_public(podcast, affectboard):
    write(podcast.corpus / "rules.md", "See [the prizes](prizes.md) and [our code](kit/run.py).")
    write(podcast.corpus / "prizes.md", "There are none.")
    redefine(podcast.corpus, website={"pages": ["rules.md"]})
    found = affectboard("check", podcast.corpus, "--json")
    assert found["public_files"] == ["rules.md", "prizes.md"]
    assert found["unused_files"] == ["kit/run.py"]


def test_it_says_when_each_download_is_released(podcast, affectboard):
    def hand_out(definition):
        definition["data"]["text"] = "Words"
        definition["downloads"] = [{"name": "kit", "path": "kit"}]
        definition["phases"] = [{"slug": "final", "opens": "2030-06-01T00:00:00Z"}]

    redefine(podcast.corpus, hand_out)
    found = affectboard("check", podcast.corpus, "--json")
    assert {one["name"]: one["released"] for one in found["downloads"]} == {
        "labels": "at once",
        "texts-test": "when the phase final opens, on 2030-06-01 at 00:00 UTC",
        "kit": "at once",
    }
    assert (found["unused_columns"], found["unused_files"]) == ({}, [])


def test_it_names_unused_columns_of_frames(tmp_path, affectboard):
    field = Field("stress", tmp_path)
    for file in field.corpus.glob("label_segments/*/*.csv"):
        edit_table(file, lambda rows: rows.assign(raters=3))
    found = affectboard("check", field.definition, "--data", field.corpus, "--json")
    assert found["unused_columns"] == {"label_segments": ["raters"]}


def test_it_refuses_what_the_site_would(podcast, affectboard):
    write(podcast.corpus / "EULA.md", " ")
    assert "eula" in affectboard("check", podcast.corpus, "--json", code=2)["problems"][0]["cause"]
    edit_table(podcast.corpus / "labels_consensus.csv", lambda t: t.assign(Words=t.EmoClass))
    redefine(podcast.corpus, lambda definition: definition["data"].update(text="Words"))
    assert "the column Words" in affectboard("check", podcast.corpus, code=2)


def test_predictions_need_a_track_and_a_file_with_options_anywhere(podcast, affectboard):
    assert "TRACK and FILE" in affectboard("check", podcast.corpus, "category", code=2)
    run = podcast.runs[0]
    assert affectboard("check", podcast.corpus, "--split", run.split, run.track, "--json", run.file)
