import gc
import math
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.databases import empty_database
from tests.support.sandbox import engine, image, sandbox_environment, sandboxed  # noqa: F401
from tests.support.services import Postgres, Redis, have_services

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # by default, collecting takes a tenth of the time


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Each worker is dealt an equal stretch. Each begins with long tests, so none ends alone."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    long = [item for item in items if item.path.parent.name in ("browser", "processes")]
    short = [item for item in items if item.path.parent.name not in ("browser", "processes")]
    files = list(dict.fromkeys(item.path for item in long))
    stretch = math.ceil(len(items) / workers)
    for worker in range(workers):
        own = [item for item in long if item.path in files[worker::workers]]
        start = worker * stretch
        short[start:start] = own
    items[:] = short


def pytest_collection_finish():
    gc.freeze()  # all that is imported by now stays


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, Django finds a database that is migrated already."""
    from django.db import connection

    if connection.vendor == "sqlite":
        Path(connection.settings_dict["TEST"]["NAME"]).write_bytes(empty_database())
    return connection.vendor == "sqlite"


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("the real corpora are not in ../shared")
    return folder


@pytest.fixture
def require():
    """Skips a test whose tool is missing. In CI, which installs them all, that is a failure."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
        return present

    return check


@pytest.fixture
def postgres(require):
    require(have_services(), "PostgreSQL or Redis")
    with Postgres() as service:
        yield service


@pytest.fixture
def redis(require):
    require(have_services(), "PostgreSQL or Redis")
    with Redis() as service:
        yield service
