import pytest

from affectboard.demo.talk import write_talk
from affectboard_scoring import load_challenge
from tests.support.corpora import small_bursts


@pytest.fixture(scope="session")
def bursts(tmp_path_factory):
    return load_challenge(small_bursts(tmp_path_factory.mktemp("bursts")))


@pytest.fixture(scope="session")
def talk(tmp_path_factory):
    return load_challenge(
        write_talk(tmp_path_factory.mktemp("talk"), recordings=(3, 2, 4), seconds=12)
    )


@pytest.fixture
def folder(tmp_path):
    return small_bursts(tmp_path / "challenge")
