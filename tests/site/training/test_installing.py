"""The Makefile's install.py, with the real pip and uv, and folders for indexes."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import uv

import affectboard_baselines
from tests.support.world import browser

CHECKOUT = Path(__file__).parents[3]
SMALL_PROJECT = """
project = {name = "small", version = "1", optional-dependencies.baselines = ["soundfile"]}
build-system = {requires = [], build-backend = "backend", backend-path = ["."]}
"""
SMALL_BACKEND = """
import shutil

def build_editable(folder, *options):
    shutil.copy(name := "small-1-py3-none-any.whl", folder)
    return name
"""


def environment(folder):
    """A new one, with only pip and uv."""
    venv.create(prefix := folder / "venv", symlinks=True)
    (tools,) = prefix.glob("lib/*/site-packages")
    for tool in ("pip", "uv"):  # importing pip would break setuptools, which torch may load
        for part in distribution(tool).locate_file("").glob(f"{tool}*"):
            (tools / part.name).symlink_to(part)
    (prefix / "bin/uv").symlink_to(uv.find_uv_bin())
    return prefix


def wheel(folder, name, tag="py3-none-any"):
    """An empty package, of version 1."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-1-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        about = f"{name}-1.dist-info"
        archive.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{about}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}")
        archive.writestr(f"{about}/RECORD", "")
    return path


def test_soundfile_comes_with_its_library_though_the_first_index_has_it_without(tmp_path):
    own_tag = "py3-none-" + re.sub("[-.]", "_", sysconfig.get_platform())
    builds = [
        wheel(tmp_path / "first/soundfile", "soundfile"),
        wheel(tmp_path / "second/soundfile", "soundfile", own_tag),
        wheel(tmp_path / "second/torch", "torch"),
    ]
    for build in builds:
        build.with_name("index.html").write_text(f'<a href="{build.name}">{build.name}</a>')
    checkout = wheel(tmp_path / "checkout", "small").parent
    shutil.copy(CHECKOUT / "install.py", checkout)
    (checkout / "constraints.txt").touch()
    (checkout / "pyproject.toml").write_text(SMALL_PROJECT)
    (checkout / "backend.py").write_text(SMALL_BACKEND)
    prefix = environment(tmp_path)
    settings = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_EXTRA_INDEX_URL": (tmp_path / "first").as_uri(),
        "PIP_INDEX_URL": (tmp_path / "second").as_uri(),
        "UV_NO_CACHE": "1",
    }

    command = [prefix / "bin/python", checkout / "install.py", "baselines"]
    subprocess.run(command, env=settings, check=True)

    (installed,) = prefix.glob("lib/*/site-packages/soundfile-*/WHEEL")
    assert installed.read_text().endswith(own_tag)


def test_where_torch_has_no_wheel_the_terminal_and_the_training_page_say_so(
    tmp_path, world, monkeypatch
):
    # pip is told of one folder, with a wheel for Windows.
    prefix = environment(tmp_path)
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
