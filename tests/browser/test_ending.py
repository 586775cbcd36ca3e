"""Export, copy and delete in the console, and the exported site opened from a disk."""

import zipfile
from types import SimpleNamespace

import pytest

from affectboard_scoring import load_challenge
from tests.support.corpora import predictions
from tests.support.glances import bursts_with
from tests.support.running import Site
from tests.support.websites import with_website

pytestmark = pytest.mark.slow
SLUG, PASSWORD = "demo-bursts", "a long password"
FINISH = f"""
from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge
from affectboard.participation.models import Team
from affectboard.publishing.results import publish_results
from affectboard.questions import asking
Team.objects.filter(pk=1).update(name="W" * 60)
user = User.objects.get(email="p0@example.org")
user.is_staff = True
user.set_password("{PASSWORD}")
user.save()
challenge = Challenge.objects.get()
challenge.organizers.add(user)
asking.ask(user, challenge, "May we use outside data?", "The rules do not say.", False)
publish_results(user, challenge.phases.get(slug="test"))
"""


@pytest.mark.thorough
def test_a_challenges_end(visitor, tmp_path):
    folder = with_website(bursts_with(tmp_path / "challenge", tracks=("two",)))
    track = load_challenge(folder).track("two")
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", folder)
        tokens = site.enrol(SLUG, 3)
        organizer = visitor(site.serve())
        for team, token in enumerate(tokens):
            site.outcome(
                token, site.submit(token, SLUG, "two", predictions(track, team)).json()["id"]
            )
        site.python(FINISH)
        organizer.sign_in("p0@example.org", PASSWORD)
        organizer.page.goto(f"/c/{SLUG}/glance/")
        organizer.page.locator(".counts").wait_for(timeout=120_000)
        organizer.page.goto(f"/c/{SLUG}/console/ending/")
        organizer.sees("2 people have signed the licence")
        organizer.inspect()
        with organizer.page.expect_download(timeout=120_000) as download:
            organizer.click("Download the site")
        organizer.sees("It is ready")
        organizer.inspect()
        organizer.click("Go back")
        zipfile.ZipFile(download.value.path()).extractall(tmp_path / "site")
        organizer.fill(title="Next year", slug="next")
        organizer.click("Make the copy")
        organizer.sees("This is the copy")
        organizer.inspect()
        organizer.click("Archive, copy, delete")
        organizer.inspect()
        organizer.fill(typed_slug="next")
        organizer.click("Delete the challenge")
        organizer.sees("the slug next is free")

    root = f"{(tmp_path / 'site' / SLUG).as_uri()}/"
    reader = visitor(SimpleNamespace(url=root))
    reader.page.on("requestfailed", lambda sent: reader.faults.append(sent.url))
    reader.page.goto(f"{root}index.html")
    reader.inspect()
    for link, words in [
        ("the rules", "Be fair"),
        ("Leaderboards", "W" * 60),
        ("Data", "The data at a glance"),
        ("Questions", "May we use outside data?"),
        ("May we use outside data?", "The rules do not say."),
    ]:
        reader.click(link)
        reader.sees(words)
        reader.inspect()
    reader.page.goto(f"{root}tracks/two/leaderboard/test.html")
    reader.inspect()
