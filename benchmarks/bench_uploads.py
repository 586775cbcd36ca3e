"""Deadline night: uploads of 19,815 x 10 predictions, singly and in a rush; one huge download."""

import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import httpx

from affectboard.demo.bursts import A_VB_CLIPS, A_VB_SPEAKERS, write_bursts
from affectboard_scoring import load_challenge
from tests.support.running import bearer
from tests.support.services import wait_for

from . import plain_pandas
from .bench_scoring import model_output
from .harness import duration, medians, report
from .load import set_ups, site_on

SLUG, TEAMS, LARGE = "demo-bursts", 100, 5_000_000_000
ENLARGE = f"""
from django.core.files.storage import default_storage
from affectboard.challenges.models import DataFile
with open(default_storage.path("large"), "wb") as file:
    file.truncate({LARGE})
DataFile.objects.update(stored="large", size={LARGE})
"""


def variant(clean, number):
    """The same file, with another first value."""
    header, first, rest = clean.split(b"\n", 2)
    name, _, others = first.split(b",", 2)
    return b"\n".join([header, b"%s,%r,%s" % (name, number / 1000, others), rest])


def megabytes(site):
    return sum(process.memory_full_info().pss for process in site.processes()) / 1e6


class Reader(threading.Thread):
    """Reads the leaderboard ten times a second meanwhile."""

    def __init__(self, site):
        super().__init__()
        self.site, self.times, self.failures, self.stopping = site, [], 0, threading.Event()
        self.start()

    def run(self):
        while not self.stopping.wait(0.1):
            started = time.perf_counter()
            self.failures += not self.site.get(
                f"/challenges/{SLUG}/tracks/high/leaderboard"
            ).is_success
            self.times.append(time.perf_counter() - started)

    def report(self):
        self.stopping.set()
        self.join()
        times = (
            f"median {duration(statistics.median(self.times))}, worst {duration(max(self.times))}"
        )
        report(
            "    the leaderboard meanwhile",
            f"{times}, {self.failures} failures",
            "no failure",
            not self.failures,
        )


def stored_at(site, pk):
    """By the line that the worker logs once the score is committed. The log's times are in UTC."""
    line = wait_for(lambda: re.search(rf"(?m)^(\S+ \S+) .*Submission {pk} is scored", site.log))
    return datetime.fromisoformat(f"{line[1]}+00:00").timestamp()


def one_at_a_time(site, tokens, clean, script_seconds):
    seen, stored = [], []
    for number in range(25):
        token, data, started = tokens[number // 5], variant(clean, number), time.time()
        pk = site.submit(token, SLUG, "high", data).json()["id"]
        assert site.outcome(token, pk)["status"] == "scored"
        seen.append(time.time() - started)
        time.sleep(0.2)
        stored.append(stored_at(site, pk) - started)
    for what, times in {"its stored score": stored, "the reply with its score": seen}.items():
        median = statistics.median(times[4:])
        ratio = median / script_seconds
        measured = (
            f"{duration(median)}, {ratio:.2f}x the pandas script's {duration(script_seconds)}"
        )
        report(f"    from an upload's start to {what}", measured, "1.2x", ratio <= 1.2)


def rush(site, tokens, clean):
    def send(number):
        return site.submit(tokens[number % TEAMS], SLUG, "high", variant(clean, number))

    reader, started = Reader(site), time.perf_counter()
    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(send, range(5 * TEAMS)))
    taken = sorted(
        (reply.json()["id"], tokens[number % TEAMS])
        for number, reply in enumerate(replies)
        if reply.status_code == 201
    )
    # The queue is nearly in order, so the last fifty say when it is empty.
    for pk, token in taken[:-51:-1]:
        site.outcome(token, pk, 300)
    seconds = time.perf_counter() - started
    statuses = [site.outcome(token, pk)["status"] for pk, token in taken]
    scored = statuses.count("scored")
    report(
        "    500 files from 100 teams, 50 at a time",
        f"{scored} scored, {scored / seconds:.0f} a second",
        "all, 15 a second",
        scored == 500 and scored / seconds >= 15,
    )
    reader.report()
    report(
        "    memory afterwards (PSS; web, worker and sweeps)",
        f"{(used := megabytes(site)):.0f} MB",
        "430 MB",
        used < 430,
    )


def large_download(site, token):
    site.python(ENLARGE)
    url = site.get(f"/challenges/{SLUG}/files", token).json()["files"][0]["url"]
    before = megabytes(site)
    most = 0
    reader, started = Reader(site), time.perf_counter()
    with httpx.stream("GET", url, headers=bearer(token)) as reply:
        for number, _ in enumerate(reply.iter_raw()):
            most = max(most, megabytes(site)) if number % 10_000 == 0 else most
    assert reply.num_bytes_downloaded == LARGE
    report(
        "    a download of 5 GB",
        f"{duration(time.perf_counter() - started)}, "
        f"with memory up by {max(most - before, 0):.0f} MB",
    )
    reader.report()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_bursts(Path(scratch), A_VB_CLIPS, A_VB_SPEAKERS, seconds=None)
        clean = model_output(load_challenge(folder).track("high"))
        path = folder / "run.csv"
        path.write_bytes(clean)
        (script_seconds,) = medians(
            lambda: plain_pandas.score(folder / "labels/high_info.csv", path)
        )
        for name, services in set_ups().items():
            print(f"  {name}")
            with site_on(services) as site:
                site.admin("load_challenge", folder)
                site.admin("side_jobs")
                tokens = site.enrol(SLUG, TEAMS + 5)
                one_at_a_time(site.serve(), tokens[TEAMS:], clean, script_seconds)
                rush(site, tokens, clean)
                if not services:
                    large_download(site, tokens[0])
