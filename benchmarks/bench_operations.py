"""What /metrics and a backup cost at 100,000 synthetic submissions, on SQLite.

The submissions are copies of one, and share its file. An argument sets another number of them.
"""

import sys
import tempfile
import time
from pathlib import Path

from affectboard_scoring import load_challenge
from tests.support.corpora import predictions, small_bursts
from tests.support.running import Site, bearer

from .harness import duration, medians, report

SLUG, TOKEN = "demo-bursts", "a token"
COPIES = """
from affectboard.submissions.models import Evaluation, Score, Submission
models = (Submission, Evaluation, Score)
first = [model.objects.values().first() | {{"id": None}} for model in models]
for start in range(0, {count}, 1000):
    made = Submission.objects.bulk_create(
        Submission(**first[0] | {{"proof": number}}) for number in range(start, start + 1000)
    )
    made = Evaluation.objects.bulk_create(
        Evaluation(**first[1] | {{"submission_id": one.pk}}) for one in made
    )
    Score.objects.bulk_create(Score(**first[2] | {{"evaluation_id": one.pk}}) for one in made)
"""


def main(count: int = 100_000) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder, "home"), AFFECTBOARD_METRICS_TOKEN=TOKEN, AFFECTBOARD_BACKUPS="") as site,
    ):
        source = load_challenge(small_bursts(Path(folder, "challenge")))
        site.admin("load_challenge", source.folder)
        (token,) = site.enrol(SLUG, 1)
        sent = site.serve().submit(token, SLUG, "two", predictions(source.track("two")))
        site.outcome(token, sent.json()["id"])
        site.python(COPIES.format(count=count))
        (seconds,) = medians(
            lambda: site.http.get(f"{site.url}/metrics", headers=bearer(TOKEN)).raise_for_status()
        )
        report(f"/metrics at {count:,} submissions", duration(seconds), "100 ms", seconds < 0.1)
        started = time.perf_counter()
        site.admin("backup", "--scheduled")
        report("a scheduled backup", duration(time.perf_counter() - started))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
