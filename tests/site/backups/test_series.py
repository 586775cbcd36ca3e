"""Scheduled backups, and what any backup holds. tests/processes kills and restores real ones."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connections
from django.db.models import F

from affectboard.accounts.models import User
from affectboard.backups import folders, schedule
from affectboard.backups.models import Backup
from affectboard.runtime import storage
from affectboard.runtime.models import OutgoingMail
from tests.support.commands import command
from tests.support.disks import filled, small_disk
from tests.support.world import World, person, work


def back_up(fails=None):
    with pytest.raises(CommandError, match=fails) if fails else contextlib.nullcontext():
        command("backup", "--scheduled")
    return Path(Backup.objects.latest("pk").folder)


def rows(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "database.sqlite3")) as database:
        return database.execute(query).fetchall()


def mails():
    return [mail.subject for mail in OutgoingMail.objects.filter(to__startswith="chair")]


def later(**time):
    Backup.objects.update(started_at=F("started_at") - timedelta(**time))


def test_the_newest_are_kept_share_their_files_and_nothing_else_is_deleted(place, settings):
    annotated, renamed = back_up(), back_up()
    (annotated / "notes.txt").write_text("Before the correction")
    renamed = renamed.rename(place / "final")
    foreign = shutil.copytree(renamed, place / "2020-01-01-000000-abcdef")
    plain, second = back_up(), back_up()
    person("late")
    newest = back_up()
    assert set(place.iterdir()) == {annotated, renamed, foreign, second, newest}
    assert not plain.exists() and not mails()
    people = [rows(one, "SELECT count(*) FROM accounts_user") for one in (second, newest)]
    assert people == [[(1,)], [(2,)]]
    assert (newest / "files/challenges/old/file").samefile(second / "files/challenges/old/file")
    assert (newest / "secret-key").read_text() == settings.SECRET_KEY
    assert newest.stat().st_mode & 0o077 == 0


def test_a_copy_that_has_changed_is_noticed_and_not_handed_on(place):
    first = back_up()
    assert "is whole" in command("backup", "--verify", first)
    (first / "files/challenges/old/file").write_bytes(b"a stored filE")
    with pytest.raises(CommandError, match="challenges/old/file has changed"):
        command("backup", "--verify", first)
    second = back_up()
    assert (second / "files/challenges/old/file").read_bytes() == b"a stored file"
    with (second / "database.sqlite3").open("r+b") as database:
        database.seek(-4096, os.SEEK_END)
        database.write(b"\xff" * 4096)
    with pytest.raises(CommandError, match="damaged"):
        command("backup", "--verify", second)


def test_a_lost_file_stops_no_backup_and_the_last_whole_one_stays(place, folder):
    world = World(folder)
    saved = world.submit(world.captain(), data := world.file())
    back_up()
    Path(default_storage.path(saved.stored)).write_bytes(b"short")
    whole = back_up(fails=f"(?s)still has these.*{saved.stored}")
    never_saved, sound = (world.submit(world.captain()) for _ in range(2))
    storage.discard(never_saved.stored)
    said = f"(?s)still has these.*{saved.stored} has 5 bytes.*lacks these.*{never_saved.stored}"
    *_, second, newest = (back_up(fails=said) for _ in range(3))
    assert set(place.iterdir()) == {whole, second, newest}
    assert (newest / "files" / saved.stored).read_bytes() == data
    assert (newest / "files" / sound.stored).read_bytes() == storage.read(sound.stored)
    assert rows(newest, "SELECT count(*) FROM submissions_submission") == [(3,)]
    assert mails() == ["[Affectboard] The site has lost stored files"] * 2  # for each new loss


def every_row():
    kept = (model for model in apps.get_models(True) if getattr(model, "backed_up", True))
    return {
        model: list(model._base_manager.order_by("pk").values())
        for model in kept
        if model._meta.app_label not in ("auth", "contenttypes")
    }


def test_a_restore_brings_back_every_row_and_file_or_says_which_it_cannot(
    place, folder, settings, tmp_path
):
    world = World(folder)
    sound, altered = (world.submit(world.captain()) for _ in range(2))
    work()
    backup, before, data = back_up(), every_row(), storage.read(sound.stored)
    with pytest.raises(CommandError, match="already has accounts"):
        command("restore", backup)
    command("flush", "--no-input")
    shutil.rmtree(tmp_path / "files")
    settings.HOME = tmp_path
    (tmp_path / "scratch").mkdir()
    (backup / "files" / altered.stored).write_bytes(bytes(altered.size))
    with pytest.raises(CommandError, match=f"(?s)nothing was restored.*{altered.stored}"):
        command("restore", backup)
    assert altered.stored in command("restore", backup, "--incomplete")
    assert every_row() == before
    assert storage.read(sound.stored) == data and not storage.exists(altered.stored)
    assert (tmp_path / "secret-key").read_text() == settings.SECRET_KEY


def test_a_failure_deletes_nothing_is_told_once_a_day_and_tried_again(place, settings):
    settings.BACKUPS_KEPT = 1
    assert schedule.is_due()
    good = back_up()
    later(hours=23)
    assert not schedule.is_due()
    later(hours=2)
    unmounted = place.rename(place.with_name("elsewhere"))
    for _ in range(2):
        assert schedule.is_due()
        back_up(fails="is not there")
        assert not schedule.is_due()
        later(hours=1)
    assert mails() == ["[Affectboard] The backup has failed"] and not place.exists()
    unmounted.rename(place)
    assert list(place.iterdir()) == [good] and Backup.last_failure()
    assert [back_up()] == list(place.iterdir()) and not Backup.last_failure()
    later(days=2)
    settings.BACKUP_FOLDER = None
    assert not schedule.is_due()


def test_a_killed_run_is_told_and_cleared_away(place, monkeypatch):
    def killed(*_, **__):
        half = Backup.objects.create(folder=place / "half", scheduled=True)
        Path(half.folder, "staged").mkdir(parents=True)
        process = popen([sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"])
        process.wait()
        return process

    popen = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", killed)
    monkeypatch.setattr(schedule, "_PAUSE_SECONDS", 0)
    ticking = schedule.Schedule()
    for _ in range(3):
        ticking.tick()
    assert "killed by signal 9" in Backup.objects.get().error and len(mails()) == 1
    assert [back_up()] == list(place.iterdir())


def test_backups_leave_room_on_their_disk(place, settings, tmp_path):
    with small_disk(tmp_path / "disk", 100) as disk:
        settings.BACKUP_FOLDER = disk
        good = back_up()
        with filled(disk, leaving=30_000_000):
            storage.put("challenges/old/large", bytes(25_000_000))
            back_up(fails="too full for the backup")
            assert shutil.disk_usage(disk).free > 29_000_000
        with filled(disk), pytest.raises(CommandError, match=f"{good} is too full"):
            command("backup", good)
        assert list(disk.iterdir()) == [good]
        assert "is whole" in command("backup", "--verify", good)


def test_on_the_sites_own_disk_a_backup_takes_at_most_half_the_room(place, settings, tmp_path):
    storage.put("challenges/old/large", bytes(80_000_000))
    with small_disk(tmp_path / "disk", 150) as disk:
        settings.HOME, settings.BACKUP_FOLDER = disk, disk / "backups"
        (disk / "scratch").mkdir()
        back_up(fails="too full for the backup")
        assert not list(settings.BACKUP_FOLDER.iterdir())


def test_a_backup_holds_one_moment_while_the_site_goes_on_writing(place, tmp_path):
    def write(*_):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(lambda: (person(), connections.close_all())).result()

    folders.back_up(tmp_path / "busy", write)
    assert User.objects.count() > 10
    for table in ("accounts_user", "account_emailaddress"):
        assert rows(tmp_path / "busy", f"SELECT count(*) FROM {table}") == [(1,)]
