"""The real settings, in a throwaway home. TEST_DATABASE_URL moves the tests to PostgreSQL."""

import atexit
import os
import shutil
import tempfile

# Nothing that configures a real site may reach the tests, or the processes that they start.
for name in list(os.environ):
    if name.startswith(("AFFECTBOARD_", "EMAIL_", "ORCID_")) or name in (
        "DATABASE_URL",
        "CELERY_BROKER_URL",
        "SECRET_KEY",
    ):
        del os.environ[name]
_own = {
    "AFFECTBOARD_HOME": tempfile.mkdtemp(prefix="affectboard-"),
    "DATABASE_URL": os.environ.get("TEST_DATABASE_URL", ""),
}
atexit.register(shutil.rmtree, _own["AFFECTBOARD_HOME"], ignore_errors=True)
os.environ.update(_own)

from affectboard.settings import *  # noqa: E402, F403
from affectboard.settings import DATABASES, HOME  # noqa: E402

for name in _own:
    del os.environ[name]
if not _own["DATABASE_URL"]:
    # A file, so that threads share it.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
BROKER_URL = "memory://localhost"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
