"""What a container adds to an organizer's scorer, from the end of an upload to its score.

It needs AFFECTBOARD_ENGINE and AFFECTBOARD_IMAGES. The data is synthetic.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from affectboard.demo.bursts import A_VB_CLIPS, A_VB_SPEAKERS, write_bursts
from affectboard_scoring import load_challenge
from tests.support.own_scorers import with_scorer
from tests.support.running import Site

from .bench_scoring import model_output
from .bench_uploads import SLUG, variant
from .harness import duration, report

# It ranks by the mean error, and gives as a second number the time that it has taken itself.
SCORER = """
import time

def score(labels, predictions):
    started = time.perf_counter()
    error = abs(labels.to_numpy() - predictions.to_numpy()).mean()
    return {"MAE": error, "Milliseconds": 1000 * (time.perf_counter() - started)}
"""
OWN_TIME = """
from affectboard.submissions.models import Score
from affectboard_scoring import Report
reports = [Report.from_json(text) for text in Score.objects.values_list("report", flat=True)]
print(min(report.by_metric["milliseconds"] for report in reports) / 1000)
"""


def measure(folder, engine, what, interval_seconds):
    with_scorer(folder, SCORER, "high", interval_seconds=interval_seconds)
    clean = model_output(load_challenge(folder).track("high").without_scorer)
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch, "home"), **engine) as site:
        site.admin("load_challenge", folder)
        site.admin("side_jobs")
        tokens = site.enrol(SLUG, 2)
        site.serve().wait_until_up("scorers")
        times = []
        for number in range(8):
            token, started = tokens[number // 4], time.perf_counter()
            pk = site.submit(token, SLUG, "high", variant(clean, number)).json()["id"]
            [score] = site.outcome(token, pk)["scores"]
            times.append(time.perf_counter() - started)
        # Its quickest call stands for all, so that what we add is not made to look small.
        own = float(site.python(OWN_TIME)) * (1 + score["resamples"])
    added = statistics.median(times[1:]) - own
    measured = f"{duration(added)} added to its own {duration(own)}"
    report(f"{what}, {score['resamples']:,} resamples", measured, "1 s", added <= 1)


if __name__ == "__main__":
    names = ("AFFECTBOARD_ENGINE", "AFFECTBOARD_IMAGES")
    engine = {name: os.environ[name] for name in names if name in os.environ}
    if names[0] not in engine:
        print(f"  Not measured, since {names[0]} is not set.")
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch:
        small = write_bursts(Path(scratch, "small"), (500, 500, 1000), (20, 20, 40), seconds=None)
        large = write_bursts(Path(scratch, "large"), A_VB_CLIPS, A_VB_SPEAKERS, seconds=None)
        for folder, what in ((small, "1,000 x 10"), (large, "19,815 x 10")):
            for interval_seconds in (0, 5):
                measure(folder, engine, what, interval_seconds)
