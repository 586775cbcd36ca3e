"""The data at a glance of a synthetic corpus with A-VB's items and labels, and very short clips.

An argument divides the number of clips.
"""

import resource
import sys
import time

from affectboard.demo.bursts import A_VB_CLIPS, A_VB_SPEAKERS, write_bursts

from .harness import duration, report
from .load import site_on

PAGES = """
from django.conf import settings
from affectboard.accounts.models import User
from affectboard.glance.models import TrackGlance
from benchmarks.harness import medians
from tests.support.world import browser
settings.ALLOWED_HOSTS = ["testserver"]
client = browser(User.objects.get(email="p0@example.org"))
item = f"glance/{TrackGlance.objects.get(slug='culture').pk}/0/"
def get(path):
    assert client.get(f"/c/demo-bursts/{path}").status_code == 200
print(*medians(lambda: get("tracks/culture/glance/"), lambda: get(item)))
"""


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(divisor):
    clips = tuple(count // divisor for count in A_VB_CLIPS)
    with site_on(services=False) as site:
        folder = write_bursts(site.home.with_name("corpus"), clips, A_VB_SPEAKERS, seconds=0.05)
        site.admin("load_challenge", folder)
        site.enrol("demo-bursts", 1)
        before, started = children_cpu(), time.perf_counter()
        site.admin("side_jobs")
        taken, used = time.perf_counter() - started, children_cpu() - before
        report(
            f"making it, four tracks of {sum(clips):,} clips",
            f"{duration(taken)}, {used:.1f} CPU s",
        )
        times = map(float, site.python(PAGES).splitlines()[-1].split())
        for what, seconds in zip(("the page of 40 targets", "an item"), times, strict=True):
            report(what, duration(seconds), "100 ms", seconds <= 0.1)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
