"""Leaderboard reads against an empty view, with two workers, at 200 and 2,000 teams.

Each team has five entries.
"""

import json
import statistics
import time

from affectboard.demo.bursts import write_bursts
from affectboard_scoring import load_challenge
from tests.support.corpora import predictions, redefine
from tests.support.services import wait_for

from .harness import duration, report
from .load import requests_per_second, set_ups, site_on

SLUG = "demo-bursts"
PAGE = f"/c/{SLUG}/tracks/high/leaderboard/"
ROUTE = f"/api/v1/challenges/{SLUG}/tracks/high/leaderboard"


def measure(site, teams):
    folder = write_bursts(
        site.home.with_name("challenge"), (100, 100, 1000), (10, 10, 50), seconds=None
    )
    site.admin("load_challenge", redefine(folder, lambda d: d["phases"][1].update(cap=10)))
    tokens = site.enrol(SLUG, teams)
    sessions = json.loads(
        site.python("from benchmarks.crowd import enter_five_each; enter_five_each('high')")
    )
    site.admin("side_jobs")
    site.serve()
    cases = {
        "empty view": ("/healthz", [""]),
        "page, anonymous": (PAGE, [""]),
        "API, anonymous": (ROUTE, [""]),
        "page, signed in": (PAGE, [f"Cookie: sessionid={session}\r\n" for session in sessions]),
        "API, with a token": (
            ROUTE,
            [f"Authorization: Bearer {token}\r\n" for token in tokens[:8]],
        ),
    }
    # Many short rounds, since a round's connections may all land on one worker.
    rounds = [[requests_per_second(site.port, *case) for case in cases.values()] for _ in range(21)]
    empty, *rates = (statistics.mean(rates[1:]) for rates in zip(*rounds, strict=True))
    report("    empty view", f"{empty:,.0f} a second")
    for name, rate in zip(list(cases)[1:], rates, strict=True):
        report(
            f"    {name}",
            f"{rate:,.0f} a second, {rate / empty:.2f} of the empty view",
            "0.4",
            rate >= 0.4 * empty,
        )

    track, delays = load_challenge(folder).track("high"), []
    for number in range(5):
        data, started = predictions(track, number, noise=0.05 - number / 100), time.perf_counter()
        site.submit(tokens[number], SLUG, "high", data).raise_for_status()
        wait_for(
            lambda team=f"Team {number}": (
                site.http.get(f"{site.url}{ROUTE}?limit=1").json()["entries"][0]["name"] == team
            ),
            pause=0.02,
        )
        delays.append(time.perf_counter() - started)
    report(
        "    from an upload to its place on the board, worst of 5",
        duration(max(delays)),
        "1 s",
        max(delays) <= 1,
    )


if __name__ == "__main__":
    name, services = next(iter(set_ups().items()))
    for teams in (200, 2000):
        print(f"  {teams:,} teams, {name}")
        with site_on(services) as site:
            measure(site, teams)
