"""A real container engine, and a small image with Python, NumPy and pandas.

As root, the first test that needs the image builds it, and the engine keeps it.
TEST_ENGINE names another engine than Podman.
"""

import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

from affectboard_scoring.sandbox import Engine

# These options let Podman run where there is no systemd.
COMMAND = os.environ.get("TEST_ENGINE", "podman --runtime runc --cgroup-manager cgroupfs")
IMAGE = "affectboard-tests"
_BUILD = Path(__file__).with_name("sandbox_image.sh")


def have_image():
    """Builds it if that can be done here."""
    engine = shlex.split(COMMAND)
    if not shutil.which(engine[0]):
        return False
    with FileLock(Path(tempfile.gettempdir(), f"{IMAGE}-{os.getuid()}.lock")):
        if not subprocess.run([*engine, "image", "inspect", IMAGE], capture_output=True).returncode:
            return True
        if os.getuid() or not shutil.which("debootstrap"):
            return False
        subprocess.run(["bash", _BUILD, sys.executable, IMAGE, *engine], check=True)
    return True


@pytest.fixture(scope="session")
def image():
    if not have_image():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"there is no container engine with the image {IMAGE}"
        )
    return IMAGE


@pytest.fixture
def engine(image):
    return Engine(COMMAND, site=secrets.token_hex(6))


@pytest.fixture
def sandboxed(settings, image):
    """The site in this process has an engine."""
    settings.ENGINE, settings.IMAGES = COMMAND, [image]


@pytest.fixture
def sandbox_environment(image):
    """For a site in a process of its own."""
    return {"AFFECTBOARD_ENGINE": COMMAND, "AFFECTBOARD_IMAGES": image}
