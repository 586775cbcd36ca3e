"""Jobs under outages, deaths and backlogs. tests/processes has the real workers."""

import contextlib
import http.server
import io
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from botocore.config import Config
from django.core.files.storage import default_storage
from django.utils import timezone

from affectboard.celery import MAIL, SCORING, TRAINING, app
from affectboard.publishing.results import publish_results
from affectboard.runtime import storage
from affectboard.runtime.jobs import carry_out, job_hung
from affectboard.runtime.mail import queue_mail
from affectboard.runtime.models import OutgoingMail
from affectboard.runtime.s3 import BucketStorage
from affectboard.runtime.sweeps import sweep
from affectboard.submissions.models import Evaluation
from affectboard.training.runs import request_run
from affectboard_baselines.options import Options
from tests.support.services import free_port, wait_for
from tests.support.world import work


def hurry(model, times=1):
    """Skip the pause before each of so many tries."""
    for _ in range(times):
        model.objects.exclude(due_at=None).update(due_at=timezone.now())
        work([model.queue])


@contextlib.contextmanager
def unreadable(submission):
    """A folder in a file's place makes a real OSError."""
    path = Path(default_storage.path(submission.stored))
    aside = path.rename(path.with_suffix(".aside"))
    path.mkdir()
    yield
    path.rmdir()
    aside.rename(path)


def test_an_outage_only_delays_an_evaluation_and_ever_longer(world):
    user, data = world.captain(), world.file()
    submission = world.submit(user, data)
    with unreadable(submission):
        hurry(Evaluation, Evaluation.most_postponements)
    assert Evaluation.objects.get().due_at > timezone.now() + timedelta(seconds=30)
    hurry(Evaluation)
    assert [entry["score"] for entry in world.entries()] == [world.true_score(data)]


def test_a_lasting_fault_fails_the_submission_and_frees_the_results(world, mail_to):
    user = world.captain()
    submission = world.submit(user)
    with unreadable(submission):
        hurry(Evaluation, Evaluation.most_postponements + 1)
    submission.refresh_from_db()
    assert (submission.status, world.used(user)) == ("failed", 0)
    assert "IsADirectoryError" in Evaluation.objects.get().error
    assert "could not be scored" in mail_to(world.organizer.email)
    publish_results(world.organizer, world.phase())
    assert world.phase().published_at


def test_a_lost_file_or_a_worker_that_keeps_dying_fails_at_once(world):
    lost, deadly = (world.submit(world.captain()) for _ in range(2))
    storage.discard(lost.stored)
    deadly.evaluations.update(tries=Evaluation.most_deaths)
    work()
    assert "FileNotFoundError" in lost.evaluations.get(status="failed").error
    assert "worker died" in deadly.evaluations.get(status="failed").error


def test_a_slow_evaluation_keeps_its_lease(transactional_db, world, monkeypatch):
    monkeypatch.setattr(Evaluation, "lease", timedelta(seconds=1))
    evaluation = Evaluation.claim(world.submit(world.captain()).evaluations.get().pk)
    first, faults = evaluation.due_at, []
    carry_out(
        evaluation, lambda: wait_for(lambda: Evaluation.objects.get().due_at > first), faults.append
    )
    assert (faults, Evaluation.objects.get().tries) == ([], 1)


def test_an_idle_worker_takes_work_whose_message_was_lost_before_bulk_work(db, mailoutbox):
    app.loader.import_default_modules()
    queue_mail([f"{number}@example.org" for number in range(11)], "News", "Text")
    queue_mail(["lost@example.org"], "Your link", "Text")
    OutgoingMail.objects.exclude(message_at=None).update(
        message_at=timezone.now() - timedelta(minutes=1)
    )
    queue_mail(["announced@example.org"], "Its message is on the way", "Text")
    assert not [chore for chore in sweep([SCORING]) if not chore.urgent]
    for chore in sweep([MAIL]):
        chore.do()
    assert [mail.subject for mail in mailoutbox] == ["Your link"] + ["News"] * 11


class Overloaded(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(503)

    do_HEAD = do_PUT = do_GET


@pytest.fixture(params=["closed", "overloaded"])
def broken_bucket(request):
    with http.server.HTTPServer(("127.0.0.1", 0), Overloaded) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        port = free_port() if request.param == "closed" else server.server_port
        yield BucketStorage(
            bucket_name="files",
            endpoint_url=f"http://127.0.0.1:{port}",
            access_key="test",
            secret_key="test",
            region_name="us-east-1",
            client_config=Config(retries={"total_max_attempts": 1}),
        )
        server.shutdown()


def test_every_call_to_a_broken_bucket_is_a_passing_fault(broken_bucket, monkeypatch):
    monkeypatch.setattr(storage, "default_storage", broken_bucket)
    for call in (
        storage.read,
        storage.exists,
        broken_bucket.size,
        broken_bucket.listdir,
        lambda name: storage.put(name, io.BytesIO(b"x")),
    ):
        with pytest.raises(Evaluation.passing_faults) as raised:
            call("name")
        assert not isinstance(raised.value, FileNotFoundError)


def test_a_broken_bucket_postpones_a_run_until_it_lasts(world, broken_bucket, monkeypatch):
    run = request_run(None, world.track(), "egemaps", Options(), queue=True)
    monkeypatch.setattr(storage, "default_storage", broken_bucket)
    monkeypatch.setattr(type(run), "most_postponements", 2)
    work([TRAINING])
    hurry(type(run))
    run.refresh_from_db()
    assert (run.status, run.tries, run.due_at > timezone.now()) == ("queued", 0, True)
    hurry(type(run))
    run.refresh_from_db()
    assert (run.status, run.due_at) == ("failed", None)


def test_a_hung_evaluation_fails_gives_the_attempt_back_and_asks_for_a_restart(
    transactional_db, world, monkeypatch
):
    user, restarted = world.captain(), threading.Event()
    submission = world.submit(user)
    monkeypatch.setattr(Evaluation, "time_limit", lambda _: timedelta(seconds=0.1))
    read = storage.read
    monkeypatch.setattr(storage, "read", lambda name: restarted.wait(30) and read(name))

    def restart(**_):
        restarted.set()

    job_hung.connect(restart)
    work()
    evaluation = submission.evaluations.get()
    assert (restarted.is_set(), evaluation.status, world.used(user)) == (True, "failed", 0)
    assert "It was stopped" in evaluation.error and not evaluation.scores.exists()
