"""The folder AFFECTBOARD_HOME, which holds all that a site on one machine stores."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

DATABASE = "database.sqlite3"
FILES = "files"
SECRET_KEY = "secret-key"
STAGED = "staged"  # where a backup builds its next database and key
BACKUPS = "backups"
ADDRESS = "address"  # where `serve` last listened, for the links that other commands print


def open_home() -> Path:
    home = (
        Path(os.environ.get("AFFECTBOARD_HOME") or user_data_path("affectboard"))
        .expanduser()
        .resolve()
    )
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (FILES, "cache", "scratch", "queue/messages", "queue/control"):
        (home / folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def key_file(home: Path) -> Path:
    """A backup's staged key counts from the moment when its database has moved into place."""
    staged = home / STAGED
    moved = (staged / SECRET_KEY).exists() and not (staged / DATABASE).exists()
    return (staged if moved else home) / SECRET_KEY


def secret_key(home: Path) -> str:
    path = key_file(home)
    with FileLock(home / "scratch/secret.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def last_address(home: Path) -> str:
    return (home / ADDRESS).read_text() if (home / ADDRESS).exists() else "http://127.0.0.1:8000"


def sqlite_settings(path: Path) -> dict[str, object]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(path),
        "OPTIONS": {
            # Writers queue at BEGIN, so whatever a transaction has read stays true until it ends.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-256"
            ),
        },
    }
