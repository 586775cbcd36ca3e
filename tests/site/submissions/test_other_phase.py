"""A file for one phase that is sent to another."""

import io

from tests.support.world import api, browser, hours


def named(data, name="run.csv"):
    file = io.BytesIO(data)
    file.name = name
    return {"file": file}


def test_a_validation_file_is_pointed_to_the_open_validation_phase(world):
    user, data = world.captain(), world.file(split="validation")
    for route in ("tracks/two/checks", "tracks/two/submissions", "archives/checks"):
        reply = api(user).post(f"{world.api}/{route}", named(data)).json()
        assert reply["problems"][-1]["code"] == "other_phase"
        assert "--phase validation" in reply["detail"]  # which the client prints
    parts = api(user).post(f"{world.api}/archives/checks", named(data, "two.csv")).json()["tracks"]
    assert parts[0]["problems"][-1]["code"] == "other_phase"
    for page in ("tracks/two/submit/", "submit/"):
        reply = browser(user).post(f"{world.page}/{page}", named(data))
        assert "Go to the phase “Validation”" in reply.text
    assert world.post(api(user), data, phase="validation").status_code == 201
    assert world.used(user) == 0


def test_nobody_is_sent_to_a_phase_that_is_closed_or_would_refuse_the_file(world):
    user = world.captain()
    reply = world.post(api(user), world.file(split="train")).json()
    assert [problem["code"] for problem in reply["problems"]][-1] != "other_phase"
    assert (
        "--phase test" in world.post(api(user), world.file(), phase="validation").json()["detail"]
    )
    world.phase("validation", closes=hours(-1))
    detail = world.post(api(user), world.file(split="validation")).json()["detail"]
    assert ("closed at" in detail, "--phase" in detail) == (True, False)
