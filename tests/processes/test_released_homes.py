"""What a released version stored opens, whole, in this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
from typer.testing import CliRunner

from affectboard.demo.talk import write_talk
from affectboard_baselines.cli import baseline_app
from affectboard_scoring.contract.rounding import coarse_interval
from tests.support.release_home import HOMES, answer, released_bursts, send
from tests.support.running import Site
from tests.support.services import wait_for

later_homes = pytest.mark.parametrize(
    "archive", sorted(HOMES.glob("*.zip"))[1:], ids=lambda path: path.stem
)


def contains(now, then):
    """A later release may add fields, but must keep the others."""
    if isinstance(then, dict):
        return all(name in now and contains(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(contains, now, then))
    return now == then


def blinded(then):
    """Where labels are withheld and results unpublished, 0.1.0 showed more than one number."""
    if isinstance(then, list):
        return list(map(blinded, then))
    if not isinstance(then, dict):
        return then
    then = {name: blinded(value) for name, value in then.items()}
    if "interval" in then:
        then["interval"] = list(coarse_interval(then["score"], then["interval"]))
    if "metrics" in then:
        then |= {"metrics": dict(list(then["metrics"].items())[:1]), "targets": {}}
    return then


def has_glance(site, slug):
    return "Counts by split" in site.http.get(f"{site.url}/c/{slug}/glance/").text


def opened(archive, tmp_path):
    """Unpacks it as `tmp_path / "home"`, and returns what is expected of it."""
    shutil.unpack_archive(archive, tmp_path / "home")
    return json.loads((tmp_path / "home/expected.json").read_text())


def test_the_first_home_answers_as_it_did_and_scores_new_files(tmp_path):
    expected = opened(HOMES / "0.1.0.zip", tmp_path)
    with Site(tmp_path / "home") as site:
        site.serve()
        for path, token, then in expected["answers"]:
            published = "demo-talk" in path or (
                isinstance(then, dict) and then.get("track") == "affect"
            )
            assert contains(answer(site, path, token), then if published else blinded(then)), path
        unsent = expected["unsent"]
        ended = send(site, unsent["token"], "demo-bursts", "two", unsent["file"].encode())
        assert contains(ended["scores"], blinded(unsent["score"]))
        for slug in ("demo-bursts", "demo-talk"):
            wait_for(partial(has_glance, site, slug), 120, pause=0.5)


@later_homes
def test_a_later_home_answers_as_it_did_and_scores_new_files(
    tmp_path, archive, sandbox_environment
):
    expected = opened(archive, tmp_path)
    with Site(tmp_path / "home", **sandbox_environment) as site:
        site.serve()
        for path, token, then in expected["answers"]:
            assert contains(answer(site, path, token), then), path
        for path, words in expected["pages"].items():
            assert words in site.http.get(site.url + path).text
        for one in expected["again"]:
            data = (site.home / "again" / f"{one['slug']}.{one['track']}").read_bytes()
            ended = send(site, one["token"], one["slug"], one["track"], data)
            assert contains(ended["scores"], one["scores"]), one


@later_homes
@pytest.mark.slow
@pytest.mark.thorough
def test_the_folders_of_a_later_home_reload_without_a_change(
    tmp_path, archive, sandbox_environment
):
    opened(archive, tmp_path)
    with Site(tmp_path / "home", **sandbox_environment) as site:
        for folder in sorted((site.home / "folders").iterdir()):
            assert "Nothing changed." in site.admin("load_challenge", folder), folder.name


@later_homes
def test_the_weights_of_a_later_home_predict_what_they_did(tmp_path, archive):
    expected, home = opened(archive, tmp_path), tmp_path / "home"
    with closing(sqlite3.connect(home / "database.sqlite3")) as database:
        runs = dict(database.execute("select system, files from training_baselinerun"))
    for system, (slug, _, media) in expected["trained"].items():
        files = json.loads(runs[system])
        weights, before = (
            home / "files" / files[name]["stored"]
            for name in ("weights.safetensors", "validation.csv")
        )
        folder, now = home / "folders" / slug, tmp_path / f"{system}.csv"
        words = ["predict", weights, folder / media, "--challenge", folder, "--out", now]
        done = CliRunner().invoke(baseline_app, list(map(str, words)))
        assert done.exit_code == 0, done.output
        # A clip's file is named without the brackets of its id.
        before = pd.read_csv(before, index_col=0, converters={0: lambda id: id.strip("[]")})
        now = pd.read_csv(now, index_col=0, converters={0: str}).loc[before.index.unique()]
        pd.testing.assert_frame_equal(now[before.columns], before, rtol=0, atol=1e-4)


def test_the_migrations_match_the_models(tmp_path):
    assert "No changes" in Site(tmp_path / "home").admin("makemigrations", "--check", "--dry-run")


def test_the_folders_of_the_first_release_reload_with_the_same_labels(tmp_path):
    shutil.unpack_archive(HOMES / "0.1.0.zip", tmp_path / "home")
    site = Site(tmp_path / "home")
    talk = write_talk(tmp_path / "talk", (2, 1, 2), 10)
    # That release packed the test items' media with the others.
    assert site.admin("load_challenge", talk).splitlines()[:-3] == [
        "New download: demo-talk-transcripts.zip.",
        "New download: demo-talk-transcripts-test.zip.",
    ]
    bursts = released_bursts(tmp_path / "bursts")
    said = site.admin("load_challenge", bursts).splitlines()
    assert said[0] == "Labels version 2, which was waiting, is discarded."
    assert said[1].startswith("One team's attempts")
