"""`backup` and `restore`, on the first release's home and with every kind of stored file."""

import contextlib
import hashlib
import shutil
import sqlite3
import sys

import pytest

from tests.support.release_home import HOMES
from tests.support.running import Site
from tests.support.services import wait_for

NEW_KEY = "another secret key, of fifty characters at the least"
# Dies before the given renaming, as under SIGKILL: nothing is cleared away.
KILLED_BACKUP = """
import os, pathlib
from affectboard.backups.folders import back_up
from affectboard.accounts.addresses import account_for
account_for("new@example.org", "New")
replace = pathlib.Path.replace
def replace_or_die(source, target):
    if source.parent.name == "staged" and source.name == {name!r}:
        os._exit(0)
    return replace(source, target)
pathlib.Path.replace = replace_or_die
back_up(pathlib.Path({folder!r}), lambda *_: None)
raise SystemExit("it was not killed")
"""
WITHOUT_A_PAUSE = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "affectboard.settings"
django.setup()
from affectboard.backups import schedule
schedule._PAUSE_SECONDS = 1
from affectboard.admin_cli import main
main()
"""
SIGN_AND_STAGE = """
import io
from django.core.files.uploadedfile import SimpleUploadedFile
from affectboard.accounts.addresses import account_for
from affectboard.challenges.models import Challenge
from affectboard.runtime import storage
from affectboard.participation import licences
Challenge.objects.update(licence_mode="countersigned")
challenge, user = Challenge.objects.first(), account_for("signer@example.org", "Signer")
number = licences.current_licence(challenge).number
licences.sign(user, challenge, number, "Signer", "Lab", SimpleUploadedFile("a.pdf", b"%PDF-1.4"))
place = {"track": challenge.tracks.first(), "phase": challenge.phases.first()}
user.checked_files.create(**place, stored=storage.WAITING + "0" * 32)
"""


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
    }


def accounts(home):
    with contextlib.closing(sqlite3.connect(home / "database.sqlite3")) as database:
        return [email for (email,) in database.execute("SELECT email FROM accounts_user")]


@pytest.fixture
def backup(tmp_path):
    """As release 0.1.0 wrote it."""
    shutil.unpack_archive(HOMES / "0.1.0.zip", tmp_path / "backup")
    return tmp_path / "backup"


@pytest.fixture
def owner(tmp_path, backup):
    shutil.copytree(backup, tmp_path / "owner")
    return Site(tmp_path / "owner")


def test_only_the_site_itself_may_replace_its_backup(tmp_path, backup):
    before, other = contents(backup), Site(tmp_path / "other").migrated()
    assert "no accounts or challenges" in other.admin("backup", backup, ok=False)
    other.admin("add_staff", "chair@example.org")
    shutil.copy(backup / "secret-key", other.home)
    assert "another site" in other.admin("backup", backup, ok=False)
    assert contents(backup) == before


@pytest.mark.slow
@pytest.mark.thorough
def test_a_restored_site_with_a_new_key_carries_on_but_an_older_copy_does_not(
    tmp_path, backup, owner
):
    restored = Site(tmp_path / "restored", SECRET_KEY=NEW_KEY).migrated()
    restored.admin("restore", backup)
    restored.enrol("demo-bursts", 3)
    restored.admin("backup", backup)
    assert "work that this site lacks" in owner.admin("backup", backup, ok=False)
    assert (backup / "secret-key").read_text() == NEW_KEY
    assert "p2@example.org" in accounts(backup)


@pytest.mark.parametrize(("name", "is_new"), [("database.sqlite3", False), ("secret-key", True)])
@pytest.mark.slow
@pytest.mark.thorough
def test_a_killed_backup_leaves_a_database_with_its_own_key(tmp_path, backup, owner, name, is_new):
    old_key = (backup / "secret-key").read_text()
    owner.environment["SECRET_KEY"] = NEW_KEY
    owner.python(KILLED_BACKUP.format(name=name, folder=str(backup)))
    restored = Site(tmp_path / "restored").migrated()
    restored.admin("restore", backup)
    assert ("new@example.org" in accounts(restored.home)) == is_new
    assert (restored.home / "secret-key").read_text() == (NEW_KEY if is_new else old_key)
    if not is_new:
        owner.admin("backup", backup)
        assert (backup / "secret-key").read_text() == NEW_KEY
        assert not (backup / "staged").exists()


def test_a_scheduled_backup_never_upgrades_the_tables_of_a_running_site(owner):
    del owner.environment["AFFECTBOARD_BACKUPS"]
    assert "restart the site" in owner.admin("backup", "--scheduled", ok=False)
    with contextlib.closing(sqlite3.connect(owner.home / "database.sqlite3")) as database:
        assert not database.execute(
            "SELECT 1 FROM django_migrations WHERE app = 'backups'"
        ).fetchall()


def damage(files):
    """Removes every other file and cuts the rest short. Returns their names."""
    names = sorted(contents(files))
    for name in names[::2]:
        (files / name).unlink()
    for name in names[1::2]:
        (files / name).write_bytes((files / name).read_bytes()[:-1])
    return names


def listed(error):
    return [line.split()[1] for line in error.splitlines() if line.startswith("- ")]


def test_every_missing_or_short_file_is_named_and_both_commands_can_run_again(
    tmp_path, backup, owner
):
    owner.python(SIGN_AND_STAGE)
    assert "1 new files" in owner.admin("backup", backup)
    files = shutil.copytree(backup / "files", tmp_path / "files")
    names = damage(owner.home / "files")
    kinds = {name.split("/")[0] for name in names}
    assert kinds == {"baselines", "challenges", "signatures", "submissions"}
    assert listed(owner.admin("backup", backup, ok=False)) == names
    assert contents(backup / "files") == contents(files)

    restored = Site(tmp_path / "restored").migrated()
    damage(backup / "files")
    assert listed(restored.admin("restore", backup, ok=False)) == names
    shutil.copytree(files, owner.home / "files", dirs_exist_ok=True)
    owner.admin("backup", backup)  # repairs the backup's own files
    restored.admin("restore", backup)
    assert contents(restored.home / "files") == contents(files)
    assert accounts(restored.home) == accounts(owner.home)


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("command", [["sweep"], ["serve", "--port", "0"]])
def test_a_running_site_backs_itself_up(owner, command):
    owner.command = [sys.executable, "-c", WITHOUT_A_PAUSE]
    del owner.environment["AFFECTBOARD_BACKUPS"]
    with owner:
        owner.spawn(*command)
        wait_for(lambda: "holds the backup" in owner.log, 180, pause=0.5)
    (backup,) = (owner.home / "backups").iterdir()
    assert accounts(backup) == accounts(owner.home)
