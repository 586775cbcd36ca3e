"""Teams' code on a real worker."""

import shlex
import signal
import subprocess

import pytest

from tests.support.code_zips import PREDICTS, code_bursts, zip_of
from tests.support.running import Site, bearer
from tests.support.sandbox import COMMAND
from tests.support.services import wait_for

ROOT = "/challenges/demo-bursts"


def ask_engine(*arguments):
    return subprocess.run(
        [*shlex.split(COMMAND), *arguments], capture_output=True, text=True
    ).stdout


@pytest.mark.slow
@pytest.mark.thorough
def test_a_run_outlives_its_worker(tmp_path, sandbox_environment):
    with Site(tmp_path / "home", **sandbox_environment) as site:
        site.admin("load_challenge", code_bursts(tmp_path / "challenge"))
        (token,) = site.enrol("demo-bursts", 1)
        site.serve().wait_until_up("code")

        def post(route, **options):
            return site.http.post(ROOT + route, headers=bearer(token), **options).json()["id"]

        def containers():
            """Whether any has a folder of this site's."""
            return str(site.home) in ask_engine("inspect", *ask_engine("ps", "-aq").split())

        program = f"import time; time.sleep(8)\n{PREDICTS}"
        code = post("/code", files={"file": ("code.zip", zip_of(program))})
        submission = post("/tracks/two/runs", json={"code": code})
        wait_for(containers, 60, "its container", pause=0.5)
        worker = site.processes("/input")[0].parent()  # of the engine's command
        worker.send_signal(signal.SIGKILL)
        outcome = site.outcome(token, submission, seconds=180)
        assert (outcome["status"], outcome["attempts_left"]) == ("scored", 4)
        wait_for(lambda: not containers(), 60, "the end of its containers", pause=0.5)
