"""A 3 GB zip sent in parts: the memory at both ends, and the time from its last byte to its use."""

import os
import sys
import threading
import time
import zipfile

import psutil

from affectboard_client.site import Site
from affectboard_client.uploads import upload
from tests.support.corpora import small_bursts
from tests.support.services import listening, wait_for
from tests.support.stalls import SLUG

from .bench_uploads import megabytes
from .harness import duration, report
from .load import site_on

MEGABYTES = 3000
# A folder needs no sandbox, and is sent just as code is. Only its limit is lower.
ROOMY = """
from affectboard.runtime import sizes
sizes.CHALLENGE_ZIP_MB = 10_000
from affectboard.admin_cli import main
main()
"""
TOKEN = "from affectboard.accounts.tokens import *\nprint(issue_token(User.objects.get(), 'a'))"
FINISH = """
import time, zipfile
from affectboard.console.folder_forms import FOLDER
from affectboard.transfers.receiving import Transfer, finished
sent = Transfer.objects.get()
started = time.perf_counter()
with finished(sent.user, FOLDER, sent.challenge, sent.pk).open() as file:
    assert zipfile.ZipFile(file).namelist() == ["weights"]
print(time.perf_counter() - started)
"""


def write_zip(path):
    block = os.urandom(1_000_000)
    with zipfile.ZipFile(path, "w") as archive, archive.open("weights", "w", force_zip64=True) as f:
        for _ in range(MEGABYTES):
            f.write(block)


def measure(site, path, token):
    samples, done = [], threading.Event()

    def sample():
        samples.append((megabytes(site), psutil.Process().memory_info().rss / 1e6))

    def watch():
        while not done.wait(0.5):
            sample()

    sample()
    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    upload(Site(site.url, token), path, SLUG, "folder")
    seconds = time.perf_counter() - started
    done.set()
    report("upload on loopback", f"{duration(seconds)}, {MEGABYTES / seconds:.0f} MB/s")
    for who, held in zip(("site", "client"), zip(*samples, strict=True), strict=True):
        report(f"most memory that the {who} added", f"{max(held) - held[0]:.0f} MB")
    seconds = float(site.python(FINISH))
    report("finishing, and reading the zip's directory", duration(seconds), "1 s", seconds < 1)


def main():
    with site_on(services=False) as site:
        scratch = site.home.parent
        site.admin("load_challenge", small_bursts(scratch / "c"), "--organizer", "o@example.org")
        token = site.python(TOKEN)
        site.command = [sys.executable, "-c", ROOMY]
        site.spawn("web", "--bind", f"127.0.0.1:{site.port}", "--workers", "1")
        write_zip(scratch / "large.zip")
        wait_for(lambda: listening(site.port), 90)
        site.get("/challenges").raise_for_status()
        measure(site, scratch / "large.zip", token)


if __name__ == "__main__":
    main()
