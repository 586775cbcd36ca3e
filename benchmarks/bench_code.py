"""What the site adds to the time of a team's code, from the end of the upload to the score."""

import hashlib
import os
import statistics
import tempfile
import time
import zipfile
from pathlib import Path

from affectboard.demo.bursts import write_bursts
from affectboard.runtime.sizes import PART
from tests.support import sandbox
from tests.support.corpora import redefine
from tests.support.running import bearer

from .harness import duration, report
from .load import set_ups, site_on

SLUG, TEST_CLIPS, LARGE_MB, REPEATS = "demo-bursts", 2_000, 1_000, 5
ROOT = f"/challenges/{SLUG}"
PROGRAM = """
import csv
with open("/output/predictions.csv", "w") as file:
    file.write("File_ID,Valence,Arousal\\n")
    for number, item in enumerate(csv.DictReader(open("/input/items.csv"))):
        file.write(f"{item['File_ID']},{number % 7 / 7},{number % 9 / 9}\\n")
"""
OWN_SECONDS = """
from affectboard.programs.models import Run
runs = Run.objects.exclude(submission=None).order_by("submission")
print(*runs.values_list("seconds", flat=True))
"""


def write_zip(path, megabytes):
    """Weights do not compress, and no two zips are the same."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("run.py", PROGRAM)
        with archive.open("weights.bin", "w", force_zip64=True) as weights:
            for _ in range(megabytes):
                weights.write(os.urandom(1_000_000))
    return path


class Team:
    def __init__(self, site, token):
        self.site, self.token, self.taken = site, token, []

    def post(self, route, **options):
        reply = self.site.http.post(ROOT + route, headers=bearer(self.token), **options)
        return reply.raise_for_status().json()

    def upload(self, path):
        """Returns the transfer's id when its last part has arrived."""
        about = {"purpose": "code", "name": f"{time.time()}.zip", "size": path.stat().st_size}
        transfer = self.post("/transfers", json=about)["id"]
        with path.open("rb") as file:
            for number, part in enumerate(iter(lambda: file.read(PART), b"")):
                address = f"/transfers/{transfer}/parts/{number}/{hashlib.sha256(part).hexdigest()}"
                self.site.http.put(address, content=part, headers=bearer(self.token))
        return transfer

    def hand_in(self, transfer):
        return self.post("/code", data={"transfer": transfer})["id"]

    def try_out(self, transfer):
        trial = self.post("/tracks/two/trials", json={"code": self.hand_in(transfer)})
        while trial["status"] in ("queued", "running"):
            time.sleep(0.05)
            trial = self.site.get(f"{ROOT}/trials/{trial['id']}", self.token).json()
        assert trial["status"] == "passed", trial

    def submit(self, what, transfer):
        started = time.perf_counter()
        sent = self.post("/tracks/two/runs", json={"code": self.hand_in(transfer)})
        assert self.site.outcome(self.token, sent["id"], 600)["status"] == "scored"
        self.taken.append((what, time.perf_counter() - started))


def measure(site, folder, scratch):
    site.environment |= {"AFFECTBOARD_ENGINE": sandbox.COMMAND, "AFFECTBOARD_IMAGES": sandbox.IMAGE}
    site.admin("load_challenge", folder)
    team = Team(site, *site.enrol(SLUG, 1))
    site.serve().wait_until_up("code")
    path = scratch / "code.zip"
    team.submit(f"cold: the first run, on {TEST_CLIPS:,} clips", team.upload(write_zip(path, 1)))
    for _ in range(REPEATS):
        team.submit("warm: a new zip of 1 MB", team.upload(write_zip(path, 1)))
    team.submit(f"a new zip of {LARGE_MB:,} MB, to unpack", team.upload(write_zip(path, LARGE_MB)))
    tried = team.upload(write_zip(path, LARGE_MB))
    team.try_out(tried)
    team.submit(f"warm: a zip of {LARGE_MB:,} MB, after its trial", tried)
    added = {}
    for (what, taken), own in zip(team.taken, site.python(OWN_SECONDS).split(), strict=True):
        added.setdefault(what, []).append(taken - float(own))
    for what, times in added.items():
        median = statistics.median(times)
        report(f"  {what}", duration(median), "1 s" if what.startswith("warm") else "", median <= 1)


def main():
    if not sandbox.have_image():
        report("skipped", "there is no container engine with the tests' image")
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = write_bursts(scratch / "challenge", (200, 100, TEST_CLIPS), (10, 10, 50), 0.3)
        redefine(folder, phases=[{"slug": "test", "takes": "code", "cap": 20}])
        for title, services in set_ups().items():
            print(f"  {title}: seconds added to the program's own")
            with site_on(services) as site:
                measure(site, folder, scratch)


if __name__ == "__main__":
    main()
