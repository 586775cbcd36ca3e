"""From the call for papers to a ranking that depends on them."""

import zipfile

import pytest

from affectboard_scoring import load_challenge
from tests.support.corpora import predictions, small_bursts
from tests.support.papers import pdf
from tests.support.running import Site

pytestmark = pytest.mark.slow
SLUG, HOME, PASSWORD = "demo-bursts", "/c/demo-bursts/", "a long password"
PREPARE = f"""
from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge
from affectboard.participation.models import Team
Team.objects.filter(name="Team 1").update(name="W" * 60)
for user in User.objects.all():
    user.set_password("{PASSWORD}")
    user.save()
Challenge.objects.get().organizers.add(User.objects.get(email="p2@example.org"))
"""
PASS_DEADLINE = """
from django.utils import timezone
from affectboard.challenges.models import Challenge
Challenge.objects.update(paper_deadline=timezone.now())
"""


@pytest.mark.thorough
def test_a_team_hands_in_and_another_loses_its_rank(visitor, tmp_path):
    track = load_challenge(folder := small_bursts(tmp_path / "challenge")).track("two")
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", folder)
        tokens = site.enrol(SLUG, 3)
        site.python(PREPARE)
        organizer, member = visitor(site.serve()), visitor(site)
        site.submit(tokens[1], SLUG, "two", predictions(track, 1, 0.2, "test"))

        organizer.sign_in("p2@example.org", PASSWORD)
        organizer.page.goto(f"{HOME}console/papers/")
        organizer.fill(
            paper_deadline_0="2099-03-01T23:59:59",
            team_fields="Authors\n" + "L" * 100,
            submission_fields="Outside data\nPretrained models",
        )
        organizer.page.locator("[name=limited_phases][value=test]").check()
        organizer.click("Save")

        def answer(text):
            for field in member.page.locator("textarea").all():
                field.fill(text)

        member.sign_in("p0@example.org", PASSWORD)
        member.page.goto(f"{HOME}tracks/two/submit/")
        member.attach(predictions(track, 0, 0.5, "test"))
        member.click("Check the file")
        answer("none")
        member.inspect("papers-confirm")
        member.click("Submit, and spend attempt 1 of 5")
        member.sees("What the organizers ask")
        member.inspect("papers-submission")
        member.click("Team")
        member.sees("still owes its paper")
        member.inspect("papers-team")
        member.click("Paper")
        member.attach(pdf(), "paper.pdf")
        member.fill(title="A system for vocal bursts " + "T" * 100)
        answer("A" * 200)
        member.click("Hand in the paper")
        member.sees("The paper is handed in")
        member.inspect("papers-paper")

        organizer.page.reload()
        organizer.page.get_by_text("Answers", exact=True).click()
        organizer.inspect("papers-console")
        with organizer.page.expect_download() as download:
            organizer.click("Download all papers")
        archive = zipfile.ZipFile(download.value.path())
        assert archive.read(archive.namelist()[1]) == pdf()
        organizer.click("Results")
        organizer.sees("Papers are not due until")
        organizer.inspect("papers-results")

        member.page.goto(f"{HOME}tracks/two/leaderboard/")
        site.python(PASS_DEADLINE)
        member.sees("no paper, unranked")  # by a worker's sweep and the page's polling
        member.inspect("papers-board")
