"""Pages beside 500 stalled requests and 200 paused readers, against the same site when quiet."""

import shutil
import statistics
import time

import httpx

from tests.support.proxy import start_caddy
from tests.support.services import free_port
from tests.support.stalls import (
    SLUG,
    serve_with_a_large_file,
    stalled,
    unfinished_requests,
    unread_replies,
)

from .bench_uploads import megabytes
from .harness import duration, report
from .load import site_on


def page_times(port):
    """Each on a new connection."""
    times = []
    with httpx.Client(headers={"Connection": "close"}, timeout=30) as visitor:
        for _ in range(50):
            started = time.perf_counter()
            visitor.get(f"http://127.0.0.1:{port}/c/{SLUG}/").raise_for_status()
            times.append(time.perf_counter() - started)
    return times


def measure(site, port, token, path):
    quiet, before = statistics.median(page_times(port)), megabytes(site)
    with (
        stalled(port, unfinished_requests(token), 500),
        stalled(port, unread_replies(token, path), 200) as readers,
    ):
        for reader in readers:
            reader.recv(1)  # its reply has begun
        times, added = page_times(port), megabytes(site) - before
    median = statistics.median(times)
    report("    a page, median", f"{duration(median)}, {median / quiet:.1f}x the quiet site's")
    report("    a page, worst of 50", duration(max(times)), "1 s", max(times) <= 1)
    report("    memory added meanwhile (PSS)", f"{added:.0f} MB")


if __name__ == "__main__":
    with site_on(services=False) as site:
        token, path = serve_with_a_large_file(site)
        print("  serve")
        measure(site, site.port, token, path)
        if shutil.which("caddy"):
            print("  behind Caddy")
            start_caddy(site, f"http://127.0.0.1:{(port := free_port())}")
            measure(site, port, token, path)
