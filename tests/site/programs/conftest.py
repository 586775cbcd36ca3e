import pytest

from tests.support.code_zips import code_bursts
from tests.support.world import World


@pytest.fixture
def folder(tmp_path):
    return code_bursts(tmp_path / "challenge")


@pytest.fixture
def world(db, folder, settings):
    """An engine is named, but nothing can run without the fixture `sandboxed`."""
    settings.ENGINE = settings.ENGINE or "podman"
    return World(folder)
