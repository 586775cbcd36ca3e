"""Break each part of a running site during a rush of uploads."""

import contextlib
import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from redis import Redis as RedisClient

from tests.support.corpora import predictions, redefine
from tests.support.running import Site
from tests.support.services import listening, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
SLUG, TEAMS, FILES, CAP = "demo-bursts", 10, 14, 12
AUDIT = """
import json
from affectboard.participation.models import Attempt
from affectboard.submissions.models import Score, Submission
print(json.dumps([
    sorted(Submission.objects.values_list("pk", flat=True)),
    sorted(Attempt.objects.filter(returned_at=None).values_list("submission", flat=True)),
    sorted(Score.objects.values_list("evaluation__submission", flat=True)),
]))
"""
BULK_WORK = """
from affectboard.challenges.models import LabelVersion
from affectboard.submissions.models import Evaluation, Submission
one, labels = Submission.objects.values().get(), LabelVersion.objects.get()
labels.pk, labels.number, labels.state = None, 2, "replaced"
labels.save()
copies = [Submission(**one | {"id": None, "proof": number}) for number in range(5_000)]
Evaluation.objects.bulk_create(
    Evaluation(submission=copy, labels=labels, message_at=None)
    for copy in Submission.objects.bulk_create(copies)
)
"""
STILL_QUEUED = """
from affectboard.submissions.models import Evaluation
print(Evaluation.objects.exclude(due_at=None).count())
"""


class Rush:
    """Every team sends more files than its cap, each one again until it gets a verdict."""

    def __init__(self, site, source):
        self.site, self.track = site, source.track("two")
        site.admin(
            "load_challenge", redefine(source.folder, lambda d: d["phases"][1].update(cap=CAP))
        )
        *self.tokens, self.spare = site.enrol(SLUG, TEAMS + 1)
        self.acknowledged, self.statuses, self.allowed = {}, [], threading.Semaphore(0)
        # Submissions are stored behind a link, which one step can turn to something unwritable.
        self.store, self.link = site.home / "files/real", site.home / "files/submissions"
        self.store.mkdir()
        self.link.symlink_to(self.store)

    def send(self, token, seed):
        data, deadline = predictions(self.track, seed), time.monotonic() + 120
        while time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                reply = self.site.submit(token, SLUG, "two", data)
                self.statuses.append(reply.status_code)
                if reply.is_success:
                    self.acknowledged[reply.json()["id"]] = (
                        token,
                        round(self.track.score(data, "test").score, 4),
                    )
                if reply.status_code != 503:
                    return reply
            time.sleep(1)
        raise TimeoutError(self.site.log)

    def run(self, faults):
        """Uploads are let through in batches, so that each fault meets some in flight."""

        def paced(number):
            self.allowed.acquire()
            return self.send(self.tokens[number % TEAMS], number)

        with ThreadPoolExecutor(8) as pool:
            sent = [pool.submit(paced, number) for number in range(TEAMS * FILES)]
            try:
                for fault in faults:
                    before = len(self.statuses)
                    self.allowed.release(16)
                    wait_for(lambda: len(self.statuses) > before + 2, 90, pause=0.002)  # noqa: B023
                    fault()
            finally:
                self.allowed.release(len(sent))
        assert {future.result().status_code for future in sent} <= {200, 201, 409}

    def kill(self, word):
        for process in wait_for(lambda: self.site.processes(word)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def kill_worker_in_mid_task(self):
        """A pipe in place of the stored file holds the worker inside the task."""
        self.site.supervisor.send_signal(signal.SIGSTOP)
        self.kill("celeryd")
        self.send(self.spare, 1000)
        data = predictions(self.track, 1000)
        (stored,) = (path for path in self.store.glob("*/[!.]*") if path.read_bytes() == data)
        stored.unlink()
        os.mkfifo(stored)
        self.site.supervisor.send_signal(signal.SIGCONT)
        with stored.open("wb"):  # returns once the new worker has opened it
            self.kill("celeryd")
            stored.with_suffix(".whole").write_bytes(data)
            stored.with_suffix(".whole").replace(stored)

    def refuse_writes(self):
        for target in ("/dev/null", self.store):
            self.link.with_suffix(".new").symlink_to(target)
            self.link.with_suffix(".new").replace(self.link)
            if target != self.store:
                assert (
                    self.site.submit(
                        self.spare, SLUG, "two", predictions(self.track, 1001)
                    ).status_code
                    == 503
                )
                time.sleep(1)

    def audit(self):
        for pk, (token, score) in self.acknowledged.items():
            assert self.site.outcome(token, pk, 90)["score"] == score
        by_team = [
            [score for owner, score in self.acknowledged.values() if owner == token]
            for token in [*self.tokens, self.spare]
        ]
        assert [len(scores) for scores in by_team[:TEAMS]] == [CAP] * TEAMS
        expected = {
            f"Team {number}": (max(scores), len(scores)) for number, scores in enumerate(by_team)
        }
        wait_for(
            lambda: (
                {e["name"]: (e["score"], e["attempts"]) for e in self.site.entries(SLUG, "two")}
                == expected
            )
        )
        assert json.loads(self.site.python(AUDIT)) == [sorted(self.acknowledged)] * 3
        assert 500 not in self.statuses


def test_the_embedded_set_up_loses_nothing(tmp_path, source):
    with Site(tmp_path / "home") as site:
        rush, messages = Rush(site, source), site.home / "queue/messages"
        site.serve()

        def lose_messages():
            rush.kill("celeryd")
            time.sleep(0.5)
            for message in messages.iterdir():
                message.unlink(missing_ok=True)

        def restart_everything():
            for process in site.processes():
                process.kill()
            site.serve()

        rush.run(
            [
                rush.kill_worker_in_mid_task,
                lambda: rush.kill("gunicorn"),
                lose_messages,
                lambda: (messages / "0_half.scoring.msg").write_text('{"body": "'),
                rush.refuse_writes,
                restart_everything,
            ]
        )
        rush.audit()


def test_postgresql_and_redis_lose_nothing(tmp_path, source, postgres, redis):
    with Site(tmp_path / "home", DATABASE_URL=postgres.url, CELERY_BROKER_URL=redis.url) as site:
        rush = Rush(site, source)
        site.serve()

        def stop_and_empty_redis():
            redis.stop()
            assert (
                site.submit(rush.spare, SLUG, "two", predictions(rush.track, 1002)).status_code
                == 201
            )
            rush.send(rush.spare, 1002)
            redis.start()

        def crash_postgresql():
            postgres.stop()
            time.sleep(2)
            postgres.start()

        rush.run(
            [
                rush.kill_worker_in_mid_task,
                lambda: rush.kill("gunicorn"),
                stop_and_empty_redis,
                crash_postgresql,
                rush.refuse_writes,
            ]
        )
        rush.audit()


def test_a_file_that_breaks_the_scorer_fails_alone_and_alerts_the_organizer(tmp_path, source):
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", source.folder, "--organizer", "chair@example.org")
        (token,) = site.enrol(SLUG, 1)
        files = [predictions(source.track("two"), seed) for seed in range(2)]
        site.spawn("web", "--bind", f"127.0.0.1:{site.port}")
        wait_for(lambda: listening(site.port))
        sent = [site.submit(token, SLUG, "two", data).json()["id"] for data in files]
        next(
            path
            for path in site.home.glob("files/submissions/*/*")
            if path.read_bytes() == files[0]
        ).write_bytes(b"\0")
        site.spawn("worker", "scoring", "mail")
        broken, sound = (site.outcome(token, pk) for pk in sent)
        assert (broken["status"], sound["status"], sound["attempts_left"]) == (
            "failed",
            "scored",
            4,
        )
        assert site.mailed_link("chair@example.org", "/console/submissions/")


def test_workers_that_hear_nothing_work_all_the_same_and_restart_themselves(tmp_path, source):
    with Site(tmp_path / "home") as site:
        site.admin(
            "load_challenge", redefine(source.folder, lambda d: d["phases"][1].update(cap=100))
        )
        (token,), seeds = site.enrol(SLUG, 1), iter(range(100))
        site.spawn("worker", "mail")
        site.environment["CELERY_BROKER_URL"] = "memory://localhost"  # reaches no other process
        site.spawn("worker", "scoring")
        site.spawn("web", "--bind", f"127.0.0.1:{site.port}")
        site.wait_until_up()

        def restarted_after_an_upload():
            data = predictions(source.track("two"), next(seeds))
            submission = site.submit(token, SLUG, "two", data).json()["id"]
            assert site.outcome(token, submission)["status"] == "scored"
            return "The worker restarts" in site.log

        wait_for(restarted_after_an_upload, 90)
        assert site.entries(SLUG, "two")
        assert site.mailed_link("p0@example.org", "/submissions/")


def test_an_upload_and_its_rank_pass_a_rescoring_that_sends_no_messages(tmp_path, source, redis):
    with Site(tmp_path / "home", CELERY_BROKER_URL=redis.url) as site:
        site.admin("load_challenge", source.folder)
        token, track = site.enrol(SLUG, 1)[0], source.track("two")
        site.serve().submit(token, SLUG, "two", predictions(track))
        wait_for(lambda: site.entries(SLUG, "two"))
        site.python(BULK_WORK)
        site.submit(token, SLUG, "two", predictions(track, noise=0))
        wait_for(lambda: site.entries(SLUG, "two")[0]["score"] == 1)
        assert 0 < int(site.python(STILL_QUEUED)) < 5_000
    commands = RedisClient.from_url(redis.url).info("commandstats")
    assert commands["cmdstat_lpush"]["calls"] <= 6  # two uploads: score, rank and mail
