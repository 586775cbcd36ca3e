import sqlite3

import pytest
from django.db import connections

from affectboard.accounts.models import User
from affectboard.backups import database_copies, folders
from affectboard.runtime import storage
from tests.support.world import person

_migrated = sqlite3.connect(":memory:")


def migrate_once():
    """Making the tables takes longer than all else here."""
    connections[database_copies.COPY].ensure_connection()
    copy = connections[database_copies.COPY].connection
    if _migrated.execute("SELECT 1 FROM sqlite_master").fetchone():
        _migrated.backup(copy)
    else:
        database_copies.migrate_copy()
        copy.backup(_migrated)


@pytest.fixture
def place(transactional_db, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "migrate_copy", migrate_once)
    monkeypatch.setattr("os.setpriority", lambda *_: None)  # it would slow every later test
    own = {**settings.STORAGES["default"], "OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = {**settings.STORAGES, "default": own}
    settings.BACKUP_FOLDER, settings.BACKUPS_KEPT = tmp_path / "backups", 2
    settings.BACKUP_FOLDER.mkdir()
    storage.put("challenges/old/file", b"a stored file")
    User.objects.filter(pk=person("chair").pk).update(is_staff=True)
    return settings.BACKUP_FOLDER
