"""One label is corrected under 10,000 synthetic submissions, while new uploads keep arriving.

`serve` runs on SQLite, once with Redis and once with the embedded broker. An argument sets another
number of submissions.
"""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from sqlite3 import connect

import psutil
from redis import Redis as RedisClient

from affectboard.demo.bursts import write_bursts
from affectboard_scoring import load_challenge
from tests.support.corpora import edit_table, predictions, redefine
from tests.support.running import Site
from tests.support.services import Redis, have_services, wait_for

from .harness import duration, report

SLUG, TRACK, UPLOADS = "demo-bursts", "high", 5
CROWD = """
import pathlib
from benchmarks.crowd import enter_five_each
from affectboard.runtime import storage
from affectboard.submissions.models import Submission
enter_five_each({track!r})
Submission.objects.update(stored=storage.put("submissions/sent", pathlib.Path({file!r})))
"""


def cpu_seconds(site, *others):
    processes = [*site.processes(), *map(psutil.Process, others)]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def unscored(site):
    with closing(connect(site.home / "database.sqlite3")) as database:
        query = "SELECT count(*) FROM submissions_evaluation WHERE due_at IS NOT NULL"
        return database.execute(query).fetchone()[0]


def correct_one_label(table):
    row = table.index[table.Split == "Test"][0]
    table.loc[row, "Awe"] = 1 - table.loc[row, "Awe"]


def wait_of_an_upload(site, token, data):
    """Until it is scored and leads the board."""
    started = time.perf_counter()
    sent = site.submit(token, SLUG, TRACK, data).raise_for_status().json()
    score = site.outcome(token, sent["id"], 600)["score"]
    route = f"/challenges/{SLUG}/tracks/{TRACK}/leaderboard"
    wait_for(lambda: site.get(route, limit=1).json()["entries"][0]["score"] == score, 600)
    return time.perf_counter() - started


def measure(scratch, submissions, redis=None):
    """Returns the CPU seconds."""
    folder = write_bursts(scratch / "challenge", (100, 100, 1000), (10, 10, 50), seconds=None)
    redefine(folder, lambda definition: definition["phases"][1].update(cap=10))
    track = load_challenge(folder).track(TRACK)
    files = [predictions(track, seed, noise=0.05 - seed / 100) for seed in range(UPLOADS)]
    (scratch / "sent.csv").write_bytes(predictions(track))
    broker = {"CELERY_BROKER_URL": redis.url} if redis else {}
    with Site(scratch / "home", AFFECTBOARD_LOG_LEVEL="WARNING", **broker) as site:
        site.admin("load_challenge", folder)
        tokens = site.enrol(SLUG, submissions // 5)
        site.python(CROWD.format(track=TRACK, file=str(scratch / "sent.csv")))
        site.admin("side_jobs")
        site.serve()
        edit_table(folder / "labels/high_info.csv", correct_one_label)
        others = [redis.process.pid] if redis else []
        before, started = cpu_seconds(site, *others), time.perf_counter()
        site.admin("load_challenge", folder)
        wait_for(lambda: unscored(site) < submissions)
        waits = [wait_of_an_upload(site, *pair) for pair in zip(tokens, files, strict=False)]
        left = unscored(site)
        wait_for(lambda: not unscored(site), 1800, pause=0.5)
        used, taken = cpu_seconds(site, *others) - before, time.perf_counter() - started
        assert "Traceback" not in site.log, site.log
    report("    rescoring", f"{used:.1f} CPU s, {duration(taken)} in all")
    report(
        f"    an upload's wait for score and rank, {left:,} still to rescore",
        f"median {duration(statistics.median(waits))}, worst {duration(max(waits))}",
    )
    if redis:
        # Both brokers get the same messages, and Redis counts them.
        pushes = RedisClient.from_url(redis.url).info("commandstats")["cmdstat_lpush"]["calls"]
        report(f"    messages, with those of {UPLOADS} uploads", f"{pushes:,}")
    return used


def main(submissions):
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        print(f"  {submissions:,} submissions, embedded broker")
        embedded = measure(Path(one), submissions)
        if not have_services():
            print("  Redis is not installed, so there is nothing to compare with.")
            return
        print(f"  {submissions:,} submissions, Redis")
        with Redis() as redis:
            ratio = embedded / measure(Path(other), submissions, redis)
    report("CPU time, embedded against Redis", f"{ratio:.2f}x", "1.1x at most", ratio <= 1.1)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
