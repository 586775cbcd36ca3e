import pytest

from affectboard.runtime.models import OutgoingMail
from tests.support.corpora import small_bursts
from tests.support.world import World


@pytest.fixture
def folder(tmp_path):
    return small_bursts(tmp_path / "challenge")


@pytest.fixture
def world(db, folder):
    return World(folder)


@pytest.fixture
def mail_to():
    """The text of all mail that waits for an address."""
    return lambda email: "\n".join(
        f"{mail.subject}\n{mail.body}" for mail in OutgoingMail.objects.filter(to=email)
    )
