import random
import uuid
from types import SimpleNamespace

import pytest

from affectboard.runtime.models import OutgoingMail
from tests.support.corpora import small_bursts
from tests.support.services import Bucket
from tests.support.world import World


@pytest.fixture(autouse=True)
def seeded_secrets(request, monkeypatch):
    """A challenge's secret draws its private part, which must be the same in each run of a test."""
    draw = random.Random(request.node.nodeid)
    seeded = SimpleNamespace(token_urlsafe=lambda size: draw.randbytes(size).hex()[:32])
    monkeypatch.setattr("affectboard.challenges.models.secrets", seeded)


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


@pytest.fixture(scope="session")
def bucket_server():
    with Bucket() as server:
        yield server


@pytest.fixture
def bucket(bucket_server, settings, monkeypatch):
    """Moves the site's files to an empty place in a bucket."""
    for name, value in bucket_server.environment.items():
        monkeypatch.setenv(name, value)
    options = {"bucket_name": "files", "location": uuid.uuid4().hex}
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "affectboard.runtime.s3.BucketStorage", "OPTIONS": options}
    }
    return bucket_server
