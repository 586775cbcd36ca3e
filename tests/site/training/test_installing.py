"""The Makefile's install.py, with the real uv, where the baselines cannot be installed."""

import os
import subprocess
import sys
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import uv

import affectboard_baselines
from tests.support.world import browser

CHECKOUT = Path(__file__).parents[3]


def test_where_torch_has_no_wheel_the_terminal_and_the_training_page_say_so(
    tmp_path, world, monkeypatch
):
    # The new environment has pip and uv, and pip is told of one folder, with a wheel for Windows.
    venv.create(prefix := tmp_path / "venv", symlinks=True)
    (tools,) = prefix.glob("lib/*/site-packages")
    for tool in ("pip", "uv"):  # importing pip would break setuptools, which torch may load
        for part in distribution(tool).locate_file("").glob(f"{tool}*"):
            (tools / part.name).symlink_to(part)
    (prefix / "bin/uv").symlink_to(uv.find_uv_bin())
    zipfile.ZipFile(tmp_path / "torch-2.13.0-cp311-cp311-win_amd64.whl", "w").close()
    offline = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}

    def refusal_of(part):
        command = [prefix / "bin/python", CHECKOUT / "install.py", part]
        done = subprocess.run(
            command, env=offline | {"UV_NO_CACHE": "1"}, capture_output=True, text=True
        )
        last = done.stderr.splitlines()[-1]
        assert (done.returncode, "no build of torch was found" in last) == (1, True), done.stderr
        return last

    assert "`make demo`" in refusal_of("all")  # nothing was installed, so no site works yet
    said = refusal_of("baselines")

    def page():
        return browser(world.organizer).get(f"{world.page}/console/baselines/").text

    monkeypatch.setattr(sys, "prefix", str(prefix))
    assert said not in page()  # the packages have come in another way since
    monkeypatch.setattr(affectboard_baselines, "can_train", lambda: False)
    assert said in page()
