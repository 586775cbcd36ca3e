"""What a released version stored opens, whole, in this one."""

import json
import shutil
from functools import partial

import pytest

from affectboard.demo.talk import write_talk
from affectboard_scoring.contract.rounding import coarse_interval
from tests.support.release_home import HOMES, answer, released_bursts
from tests.support.running import Site
from tests.support.services import wait_for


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


@pytest.mark.parametrize("archive", sorted(HOMES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_home_answers_as_it_did_and_scores_new_files(tmp_path, archive):
    shutil.unpack_archive(archive, tmp_path / "home")
    expected = json.loads((tmp_path / "home/expected.json").read_text())
    with Site(tmp_path / "home") as site:
        site.serve()
        for path, token, then in expected["answers"]:
            published = "demo-talk" in path or (
                isinstance(then, dict) and then.get("track") == "affect"
            )
            assert contains(answer(site, path, token), then if published else blinded(then)), path
        unsent = expected["unsent"]
        sent = site.submit(unsent["token"], "demo-bursts", "two", unsent["file"].encode()).json()
        assert contains(
            site.outcome(unsent["token"], sent["id"])["scores"], blinded(unsent["score"])
        )
        for slug in ("demo-bursts", "demo-talk"):
            wait_for(partial(has_glance, site, slug), 120, pause=0.5)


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
