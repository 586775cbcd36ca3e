"""How soon the demo is up, and how soon all its baselines stand on the boards."""

import time

from tests.support.services import wait_for

from .harness import duration, report
from .load import site_on

TRACKS = {"demo-bursts": ("high", "two", "culture", "type"), "demo-talk": ("affect",)}

if __name__ == "__main__":
    with site_on(services=False) as site:
        started = time.perf_counter()
        site.serve("demo")
        report("the site answers", duration(up := time.perf_counter() - started), "15 s", up <= 15)
        wait_for(lambda: "official baseline" in site.log, 900, pause=0.5)
        done = time.perf_counter() - started
        count = sum(
            bool(entry["system"])
            for slug, tracks in TRACKS.items()
            for track in tracks
            for entry in site.entries(slug, track)
        )
        report(f"{count} baselines are on the boards", duration(done), "180 s", done <= 180)
