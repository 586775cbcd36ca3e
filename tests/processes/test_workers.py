"""A worker that hangs, and a site on a system where nothing may go on after a fork."""

import os
import sys

import pytest

from tests.support.corpora import predictions
from tests.support.running import Site
from tests.support.services import listening, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
SLUG = "demo-bursts"
IMPATIENT = """
import datetime, os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "affectboard.settings"
django.setup()
from affectboard.submissions.models import Evaluation
from affectboard.errands.models import Errand
Evaluation.time_limit = Errand.time_limit = lambda _: datetime.timedelta(seconds=2)
from affectboard.admin_cli import main
main()
"""
AN_ERRAND = """
import io
from affectboard.accounts.addresses import account_for
from affectboard.errands import asking, orders
order = orders.Order(print, title="A job", back="/", file=io.BytesIO(b"a"))
asking.ask(account_for("chair@example.org", "Chair"), order)
"""
# Every Python process of the site loads this. One that opens a database after a fork leaves word.
AS_ON_MACOS = """
import os, sys
from affectboard.server import children
children.MAY_FORK = False
first = os.getpid()
def watch(event, _):
    if event == "sqlite3.connect" and os.getpid() != first:
        print("WENT ON AFTER A FORK", flush=True)
sys.addaudithook(watch)
"""


def test_a_worker_that_hangs_fails_that_file_and_goes_on_to_the_next(tmp_path, source):
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", source.folder)
        (token,), track = site.enrol(SLUG, 1), source.track("two")
        site.spawn("web", "--bind", f"127.0.0.1:{site.port}")
        wait_for(lambda: listening(site.port), 90)
        hung = site.submit(token, SLUG, "two", predictions(track, 0)).json()["id"]
        (stored,) = site.home.glob("files/submissions/*/*")
        stored.unlink()
        os.mkfifo(stored)  # reading this never ends
        sound = site.submit(token, SLUG, "two", predictions(track, 1)).json()["id"]
        site.command = [sys.executable, "-c", IMPATIENT]
        site.spawn("worker", "scoring")
        assert site.outcome(token, hung, 90)["status"] == "failed"
        outcome = site.outcome(token, sound, 90)
        assert (outcome["status"], outcome["attempts_left"]) == ("scored", 4)


def test_an_errand_that_hangs_fails_and_ends_its_process(tmp_path):
    with Site(tmp_path / "home") as site:
        site.python(AN_ERRAND)
        (stored,) = site.home.glob("files/waiting/*")
        stored.unlink()
        os.mkfifo(stored)
        command, site.command = site.command, [sys.executable, "-c", IMPATIENT]
        assert site.spawn("side_jobs", "--queue", "errands").wait(90) == 1
        site.command = command
        told = "from affectboard.errands.models import Errand; print(Errand.objects.get().refusal)"
        assert "It was stopped after" in site.python(told)


def test_serve_works_without_going_on_after_a_fork(tmp_path, source):
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook/sitecustomize.py").write_text(AS_ON_MACOS)
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", source.folder)
        (token,) = site.enrol(SLUG, 1)
        site.environment["PYTHONPATH"] = str(tmp_path / "hook")
        sent = site.serve().submit(token, SLUG, "two", predictions(source.track("two")))
        assert site.outcome(token, sent.json()["id"])["status"] == "scored"
        processes = site.processes()
        site.stop()
        assert not any(process.is_running() for process in processes)
        assert "AFTER A FORK" not in site.log and "Traceback" not in site.log
