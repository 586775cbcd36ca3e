import os
import uuid

import psycopg
import pytest

from affectboard_scoring import load_challenge
from tests.support.corpora import small_bursts
from tests.support.running import Site


@pytest.fixture
def source(tmp_path):
    return load_challenge(small_bursts(tmp_path / "challenge"))


@pytest.fixture
def site(tmp_path, worker_id):
    """Not yet started.

    On the embedded defaults, or on the services that TEST_DATABASE_URL and TEST_BROKER_URL name.
    """
    environment = {}
    if server := os.environ.get("TEST_DATABASE_URL"):
        name = f"site_{uuid.uuid4().hex}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        broker = (
            f"{os.environ['TEST_BROKER_URL'].rpartition('/')[0]}/{worker_id.strip('gwmaster') or 0}"
        )
        environment = {
            "DATABASE_URL": f"{server.rpartition('/')[0]}/{name}",
            "CELERY_BROKER_URL": broker,
        }
    with Site(tmp_path / "home", **environment) as site:
        yield site
