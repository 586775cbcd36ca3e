"""What the doctor reads from the database. tests/processes runs it against real servers."""

from datetime import timedelta

import pytest
from django.utils import timezone

from affectboard.backups.models import Backup
from affectboard.operations import records
from affectboard.operations.findings import Level, cause
from affectboard.runtime.models import Worker
from affectboard.training.runs import request_run
from affectboard_baselines.options import Options


def problems(check):
    return " ".join(f"{one.text} {one.remedy}" for one in check() if one.level == Level.PROBLEM)


def test_a_queue_needs_a_worker_once_its_work_has_waited(world):
    assert "worker scoring" in problems(records.workers)
    Worker("a", "other", ["scoring", "mail"], 10**12, timezone.now()).save()
    run = request_run(None, world.track(), "egemaps", Options(), queue=True)
    assert not problems(records.workers)
    type(run).objects.update(due_at=timezone.now() - timedelta(minutes=1))
    Worker.objects.update(disk_free=0)
    assert "worker training" in problems(records.workers)
    assert "The machine other has 0 MB free" in problems(records.workers)


@pytest.mark.parametrize(
    ("days", "more", "said"),
    [(1, {}, ""), (3, {}, "3\xa0days ago"), (1, {"lost_files": 2}, "lost 2 files")],
)
def test_a_backup_must_be_recent_and_whole(db, days, more, said):
    then = timezone.now() - timedelta(days=days)
    Backup.objects.create(folder="/absent/one", started_at=then, finished_at=then, **more)
    assert said in problems(records.backups) and bool(said) == bool(problems(records.backups))


def test_a_password_that_an_error_quotes_is_hidden(monkeypatch):
    monkeypatch.setenv("EMAIL_URL", "smtp://me:p%40ss word@mail.example.org")
    monkeypatch.setenv("DATABASE_URL", "postgres://db.example.org/site?password=other")
    monkeypatch.setenv("AFFECTBOARD_STORAGE_URL", "s3://key:third@bucket")
    assert cause(OSError("'p@ss word', p%40ss word or other")) == "'***', *** or ***"
    assert cause(OSError('Invalid bucket name "key:third@bucket"')).endswith('"key:***@bucket"')
