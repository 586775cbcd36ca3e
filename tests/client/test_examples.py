import io
from pathlib import Path

import pandas as pd
import pytest

from affectboard_scoring import load_challenge
from affectboard_scoring.challenge.downloads import downloads
from tests.support.field import EXAMPLES, MAKERS, Field, write


@pytest.fixture(scope="module", params=MAKERS)
def field(request, tmp_path_factory):
    return Field(request.param, tmp_path_factory.mktemp("field"))


def participants_files(field):
    found = downloads(load_challenge(field.definition, field.corpus))
    return {
        (download.name, path): content.read_text() if isinstance(content, Path) else content
        for download in found
        for path, content in download.files.items()
    }


def test_every_example_has_a_corpus():
    assert {folder.name for folder in EXAMPLES.iterdir()} == {*MAKERS, "open-vocabulary"}


def test_scores_agree_with_scikit_learn_and_scipy(field, affectboard):
    options = ["--data", field.corpus, "--json", "--split"]
    for run in field.runs:
        result = affectboard("score", field.definition, run.track, run.file, *options, run.split)
        assert result["score"] == pytest.approx(run.score, abs=1e-9), run
    tracks = load_challenge(field.definition, field.corpus).tracks
    assert {run.track for run in field.runs} == {track.slug for track in tracks}


def test_template_check_and_compare(field, affectboard, tmp_path):
    for run in {run.track: run for run in field.runs if run.split == "test"}.values():
        where, data = [field.definition, run.track], ["--data", field.corpus]
        checked = affectboard("check", *where, run.file, *data, "--json")
        template = pd.read_csv(io.StringIO(affectboard("template", *where, *data)), dtype=str)
        assert checked["valid"] and len(template) == checked["rows"]
        kind = load_challenge(field.definition, field.corpus).track(run.track).kind
        assert template[kind.targets].isna().all(axis=None)
        for target in kind.targets:
            choices = kind.classes_of(target) or ["0", "1"]
            template[target] = [choices[row % len(choices)] for row in range(len(template))]
        template.to_csv(filled := tmp_path / "filled.csv", index=False)
        assert affectboard("check", *where, filled, *data, "--json")["valid"]
        found = affectboard("compare", *where, run.file, filled, *data, "--split", "test", "--json")
        assert found["first"]["score"] == pytest.approx(run.score)
        assert found["second"]["score"] is None or found["second"]["score"] < run.score


def test_the_participants_copy_scores_validation_and_checks_test(field, affectboard, tmp_path):
    for (_, path), text in participants_files(field).items():
        write(tmp_path / path, text)
    for run in field.runs:
        arguments = [run.track, run.file, "--split", run.split, "--json"]
        if run.split == "validation":
            original = affectboard("score", field.definition, *arguments, "--data", field.corpus)
            assert affectboard("score", tmp_path, *arguments) == original
        else:
            assert affectboard("check", tmp_path, *arguments)["valid"]
            assert not affectboard("score", tmp_path, *arguments, code=2)["valid"]


def test_the_participants_copy_is_the_same_whatever_is_withheld(field, tmp_path):
    other = Field(field.definition.name, tmp_path, secret=1)
    ours, theirs = ([pd.concat(t).to_csv() for t in one.tables.values()] for one in (field, other))
    assert ours != theirs or other.runs[-1].score != field.runs[-1].score
    assert participants_files(other) == participants_files(field)


def test_the_folder_is_valid_and_leaves_nothing_out(field, affectboard):
    found = affectboard("check", field.definition, "--data", field.corpus, "--json")
    assert (found["valid"], found["unused_columns"], found["unused_files"]) == (True, {}, [])


def test_a_code_for_not_rated_may_have_a_typographic_minus(tmp_path):
    field = Field("video-frames", tmp_path)
    for file in field.corpus.rglob("*.txt"):
        write(file, file.read_text().replace("-", "\N{MINUS SIGN}"))
    challenge = load_challenge(field.definition, field.corpus)
    for run in field.runs:
        result = challenge.track(run.track).score(run.file, run.split)
        assert result.score == pytest.approx(run.score)
