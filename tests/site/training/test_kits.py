"""A finished run's starter kit."""

import io
import zipfile

import pytest

from affectboard.training.runs import request_run
from affectboard.training.work import perform
from affectboard_baselines import KIT_FILE
from affectboard_baselines.options import Options
from affectboard_scoring.programs.package import check_zip
from tests.support.corpora import small_bursts
from tests.support.world import World, api, browser, person


def trained(world, system="chance"):
    run = request_run(None, world.track(), system, Options(), queue=False)
    perform(run, share_out=False)
    return world.track().runs.get(system=system, current=True)


def take_code(world, sealed="test"):
    world.challenge.phases.filter(split="test").update(takes="code")
    world.challenge.sealed_splits = [sealed]
    world.challenge.save(update_fields=["sealed_splits"])


@pytest.fixture
def world(db, tmp_path):
    return World(small_bursts(tmp_path / "challenge", seconds=0.05))


def test_a_kit_is_offered_where_code_is_taken_although_the_test_inputs_never_are(world):
    run, user = trained(world), world.captain()
    address = f"{run.get_absolute_url()}files/{KIT_FILE}"
    assert "Starter kit" not in browser(user).get(run.get_absolute_url()).text
    assert browser(user).get(address).status_code == 404
    take_code(world)
    assert "Download the starter kit" in browser(user).get(run.get_absolute_url()).text
    (listed,) = api(user).get(f"{world.api}/baselines").json()
    assert KIT_FILE in [file["name"] for file in listed["files"]]
    kit = io.BytesIO(browser(user).get(address).getvalue())
    assert check_zip(kit).start == "run.py"
    held = b"".join(map((archive := zipfile.ZipFile(kit)).read, archive.namelist())).decode(
        "latin-1"
    )
    test_ids = [line.split(",")[0] for line in world.file().decode().splitlines()[1:]]
    assert test_ids and not any(name.strip('"') in held for name in test_ids)
    stranger = browser(person())
    assert stranger.get(address).status_code == 403
    assert "Download the starter kit" not in stranger.get(run.get_absolute_url()).text


def test_starting_a_run_again_adds_the_kit_that_it_lacks(world):
    run = trained(world)
    made = run.files.pop(KIT_FILE)
    run.save(update_fields=["files"])
    take_code(world)
    assert "Start it again" in browser(world.organizer).get(run.get_absolute_url()).text
    again = trained(world)
    assert (again.pk, again.files[KIT_FILE]) == (run.pk, made)


def test_a_run_that_cannot_predict_says_why(world):
    world.baseline("egemaps", **{"record.json": b'{"fingerprint": "", "command": ""}'})
    take_code(world)
    page = browser(world.captain()).get(trained(world, "fusion").get_absolute_url()).text
    assert "cannot be sent as code" in page and "lack those of its members egemaps" in page
