"""The steps of `bench_long_jobs`. It runs inside the site's own Python."""

import numpy as np
import pandas as pd
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from affectboard.accounts.models import User
from affectboard.celery import ERRANDS, SCORING, SIDE
from affectboard.challenges.models import Challenge
from affectboard.errands.models import Errand
from affectboard.runtime.models import Heartbeat
from tests.support.corpora import redefine, small_bursts
from tests.support.open_pages import Tab
from tests.support.world import World, browser, hours, work

from .harness import report
from .walk import costing, in_words, prepare

TEAMS, TARGETS = 3, 5


def as_a_job(what, client, ask):
    """Returns the page to which the job leads."""
    asking, working = [], []
    with costing(asking):
        ask()
    with costing(working):
        work([ERRANDS])
    errand = Errand.objects.latest("pk")
    assert errand.page or errand.download, errand.refusal
    report(f"{what}: the request", in_words(asking))
    report(f"{what}: the job", in_words(working))
    return client.get(errand.get_absolute_url(), follow=True)


def with_tracks(folder, count):
    def multiply(definition):
        [two] = [track for track in definition["tracks"] if track["slug"] == "two"]
        definition["tracks"] = [two | {"slug": f"two-{number}"} for number in range(count)]

    world = World(redefine(small_bursts(folder), multiply))
    for _ in range(TEAMS):
        captain = world.captain()
        for number in range(count):
            world.submit(captain, track=f"two-{number}")
    work([SCORING, SIDE])
    return world


def table_of(rows):
    random, place = np.random.default_rng(0), np.arange(rows)
    columns = {
        "id": [f"clip{number}" for number in random.permutation(rows)],
        "speaker": [f"s{number}" for number in place * 300 // rows],
        "split": np.array(["train", "dev", "test"])[place * 3 // rows],
    }
    columns |= {f"emotion{number}": random.random(rows).round(3) for number in range(TARGETS)}
    return SimpleUploadedFile("ratings.csv", pd.DataFrame(columns).to_csv(index=False).encode())


def run(tracks, rows):
    world = with_tracks(prepare() / "challenge", tracks)
    Heartbeat.objects.create(queue=SCORING, seen_at=hours(1))
    User.objects.update(is_staff=True)
    client = browser(world.organizer)
    client.get("/new/")  # so that no request pays for importing the views
    pack = reverse("console_paper", args=[world.slug, "test"])
    as_a_job(f"The paper pack of {tracks} tracks", client, lambda: client.get(pack))
    table = table_of(rows)
    size = f"{table.size / 1e6:.0f} MB"
    page = as_a_job(
        f"Reading tables of {size}", client, lambda: client.post("/new/tables/", {"tables": table})
    )
    tab = Tab(client, page.request["PATH_INFO"], page.text)
    [targets] = [name for name in tab.forms["Create the draft"][1] if name.startswith("targets-")]
    typed = {"title": "Ratings", targets: range(TARGETS)}
    as_a_job("Creating their draft", client, lambda: tab.click("Create the draft", **typed))
    assert Challenge.objects.filter(slug="ratings").exists()
