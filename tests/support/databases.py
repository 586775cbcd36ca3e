"""Migrating takes seconds, so the tests' SQLite databases start from one that is made once."""

import hashlib
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from filelock import FileLock

CHECKOUT = Path(__file__).parents[2]
_KEPT = CHECKOUT / ".database_cache"
_MIGRATE = """
from affectboard.cli.base import connection, prepare_database
prepare_database()
connection.close()
"""


@cache
def empty_database():
    sources = sorted(CHECKOUT.glob("platform/affectboard/*/migrations/*.py"))
    sources += [CHECKOUT / "platform/affectboard/settings.py", CHECKOUT / "constraints.txt"]
    key = hashlib.sha256(b"".join([sys.prefix.encode(), *map(Path.read_bytes, sources)]))
    kept = _KEPT / key.hexdigest()
    _KEPT.mkdir(exist_ok=True)
    with FileLock(_KEPT / "lock"):
        if not kept.exists():
            with tempfile.TemporaryDirectory(dir=_KEPT) as home:
                subprocess.run(
                    [sys.executable, "-m", "affectboard.admin_cli", "shell", "-v0", "-c", _MIGRATE],
                    env=os.environ | {"AFFECTBOARD_HOME": home, "DATABASE_URL": ""},
                    check=True,
                )
                Path(home, "database.sqlite3").replace(kept)
    return kept.read_bytes()
