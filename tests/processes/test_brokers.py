"""Workers on each real broker, with jobs that last as long as the test likes."""

import subprocess
import sys

import pytest

from tests.support.running import Site
from tests.support.services import Rabbit, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
# The real command, where a mail is not sent until a file with its subject's name is gone.
HELD_MAIL = """
import os, pathlib, sys, time
from django.core.mail.backends import console
def send(self, messages):
    pathlib.Path(messages[0].subject + ".begun").write_text(str(os.getpid()))
    while pathlib.Path(messages[0].subject).exists():
        time.sleep(0.02)
    pathlib.Path(messages[0].subject + ".sent").touch()
console.EmailBackend.write_message = lambda self, message: send(self, [message])
from affectboard.admin_cli import main
main()
"""
QUEUE = """
from datetime import timedelta
from django.utils import timezone
from affectboard.runtime.jobs import wake_worker
from affectboard.runtime.models import OutgoingMail
for subject in {subjects!r}:
    mail = OutgoingMail(to="a@example.org", subject=subject, message_at=None)
    if subject != "chore":  # no sweep takes a job whose message is still to come
        mail.message_at = timezone.now() + timedelta(days=1)
    mail.save()
    if mail.message_at:
        wake_worker(mail)
"""


@pytest.fixture(scope="module")
def rabbit():
    if not Rabbit.find():
        pytest.skip("rabbitmq-server is not on the PATH")
    with Rabbit() as service:
        yield service


@pytest.fixture(params=["folder", "redis", "rabbit"])
def mailer(request, tmp_path):
    broker = "" if request.param == "folder" else request.getfixturevalue(request.param).url
    with Site(tmp_path / "home", CELERY_BROKER_URL=broker) as site:
        site.command = [sys.executable, "-c", HELD_MAIL]
        yield site


@pytest.mark.parametrize("long_job", ["task", "chore"])
def test_no_message_waits_behind_a_long_job_and_its_worker_lives_on(mailer, tmp_path, long_job):
    def queue(*subjects):
        mailer.python(QUEUE.format(subjects=subjects))

    def sent(*subjects):
        return all((tmp_path / f"{subject}.sent").exists() for subject in subjects)

    (tmp_path / long_job).touch()
    queue(long_job, *(["fetched ahead"] if long_job == "task" else []))
    busy = mailer.spawn("worker", "mail")
    wait_for((tmp_path / f"{long_job}.begun").exists, 90)
    queue("a", "b", "c")
    if "amqp" in mailer.environment["CELERY_BROKER_URL"]:
        with pytest.raises(subprocess.TimeoutExpired):
            busy.wait(3 * Rabbit.CONSUMER_TIMEOUT)
    idle = mailer.spawn("worker", "mail")
    wait_for(lambda: sent("a", "b", "c") and (long_job == "chore" or sent("fetched ahead")), 60)
    idle.terminate()
    assert (idle.wait(30), sent(long_job)) == (0, False)

    (tmp_path / long_job).unlink()
    queue("afterwards")
    wait_for(lambda: sent(long_job, "afterwards"))
    assert (tmp_path / "afterwards.begun").read_text() == str(busy.pid)
    assert "Traceback" not in mailer.log  # as when RabbitMQ has closed the channel
