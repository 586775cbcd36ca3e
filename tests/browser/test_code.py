"""Code from its upload to its score, with real workers and containers."""

import io
import os
import re
import shlex
import subprocess
import zipfile

import pytest

from affectboard_scoring import load_challenge
from affectboard_scoring.sandbox import DEFAULT_IMAGE
from tests.support.code_zips import CRASHES, PREDICTS, TAKES_CODE, code_bursts, zip_of
from tests.support.corpora import redefine
from tests.support.forms import zipped
from tests.support.running import Site
from tests.support.sandbox import COMMAND

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
PASSWORD = "a long password"
PREPARE = f"""
from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge
from affectboard.participation.models import Team
Team.objects.filter(name="Team 0").update(name="W" * 60)
for user in User.objects.all():
    user.set_password("{PASSWORD}")
    user.save()
Challenge.objects.get().organizers.add(User.objects.get(email="p1@example.org"))
"""
FULL_IMAGE = os.environ.get("TEST_FULL_IMAGE", DEFAULT_IMAGE)  # it has the baselines' packages
LONG_NAME = "our_final_model_" * 8 + ".zip"


def upload(member, page, content, name="code.zip"):
    member.page.goto(page)
    member.attach(content, name)
    member.click("Upload")


def test_a_team_tries_and_submits_and_an_organizer_reads_the_log(
    visitor, tmp_path, sandbox_environment
):
    home = "/c/demo-bursts/"
    page = f"{home}tracks/two/code/"
    folder = code_bursts(tmp_path / "challenge", [TAKES_CODE | {"shows_run_time": True}])
    with Site(tmp_path / "home", **sandbox_environment) as site:
        site.admin("load_challenge", folder)
        site.enrol("demo-bursts", 2)
        site.python(PREPARE)
        member, organizer = visitor(site.serve()), visitor(site)
        member.sign_in("p0@example.org", PASSWORD)
        upload(member, page, zipped({"train.py": ""}))
        member.sees("This zip could not run")
        upload(member, page, zip_of(CRASHES), LONG_NAME)
        member.click("Start a trial")
        member.sees("Crashed.")
        member.inspect("code-trial")
        member.click("Submit, and spend attempt 1 of 5")
        member.sees("its attempt stays spent")
        member.inspect("code-crashed")
        upload(member, page, zip_of(f"import time; time.sleep(6)\n{PREDICTS}"))
        member.click("Submit, and spend attempt 2 of 5")
        member.sees("The code is running.")
        member.sees("At most")
        member.inspect("code-scored")
        for name in ("tracks/two/code/", "submissions/", "tracks/two/leaderboard/"):
            member.page.goto(home + name)
            member.inspect()

        organizer.sign_in("p1@example.org", PASSWORD)
        organizer.page.goto(f"{home}console/code/")
        organizer.sees("The test inputs are kept back")
        organizer.inspect()
        organizer.click("No. 1")
        organizer.sees("audio_path")
        organizer.inspect("code-log")


def test_the_egemaps_baseline_is_sent_as_code_and_gets_its_own_test_score(
    visitor, tmp_path, shared, sandbox_environment
):
    inspecting = [*shlex.split(COMMAND), "image", "inspect", FULL_IMAGE]
    if subprocess.run(inspecting, capture_output=True).returncode:
        pytest.skip(f"the image {FULL_IMAGE} is not built")
    corpus, folder, slug = shared / "corpora/emogator-10", tmp_path / "challenge", "emogator-10"
    folder.mkdir()
    for name in ("challenge.toml", "README.md", "EULA.md"):
        (folder / name).write_bytes((corpus / name).read_bytes())
    redefine(folder, phases=[TAKES_CODE])
    environment = sandbox_environment | {"AFFECTBOARD_IMAGES": FULL_IMAGE}
    with Site(tmp_path / "home", **environment) as site:
        site.admin("load_challenge", folder, "--data", corpus)
        site.admin("run_baselines", slug, "--system", "egemaps", "--track", "type", "--short")
        token, _ = site.enrol(slug, 2)
        site.python(PREPARE)
        member = visitor(site.serve())
        member.sign_in("p0@example.org", PASSWORD)

        def fetch(address):
            return member.page.request.get(address, timeout=300_000)

        member.page.goto(f"/c/{slug}/baselines/1/")
        with member.page.expect_download() as download:
            member.click("Download the starter kit")
        kit = download.value.path().read_bytes()
        upload(member, f"/c/{slug}/tracks/type/code/", kit, download.value.suggested_filename)
        member.click("Submit, and spend attempt 1 of 5")
        member.page.wait_for_url(re.compile(r"/submissions/\d+/$"))
        number = int(member.page.url.split("/")[-2])
        own = site.outcome(token, number, seconds=1800)
        [baseline] = [one for one in site.entries(slug, "type") if one["system"] == "egemaps"]
        print(f"The baseline scores {baseline['score']}, and as code {own['score']}.")
        assert own["score"] == baseline["score"]
        member.sees(f"{own['score']:.4f}")

        clips = {
            file.name for file in load_challenge(corpus).track("type").media_files("audio", "test")
        }
        listing = site.get(f"/challenges/{slug}/files", token).json()
        assert [one["name"] for one in listing["waiting"]] == [f"{slug}-audio-test.zip"]
        assert fetch(f"/c/{slug}/data/{slug}-audio-test.zip").status == 403
        assert fetch(f"/submissions/{number}/file").status == 403
        for archive in [
            kit,
            *(fetch(f"/c/{slug}/data/{one['name']}").body() for one in listing["files"]),
        ]:
            names = zipfile.ZipFile(io.BytesIO(archive)).namelist()
            assert clips.isdisjoint(name.rpartition("/")[2] for name in names)
