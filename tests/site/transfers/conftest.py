import pytest

from tests.support.transfers import Sender


@pytest.fixture
def sender(world):
    return Sender(world, world.captain())
