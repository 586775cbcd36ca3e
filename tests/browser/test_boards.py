"""Boards on a phone, and while they update."""

import pytest
from playwright.sync_api import expect

from affectboard_scoring import load_challenge
from tests.support.corpora import predictions, small_bursts
from tests.support.running import Site

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
SLUG, HOME, PASSWORD = "demo-bursts", "/c/demo-bursts/", "a long password"
PREPARE = f"""
from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge, Phase
from affectboard.participation.models import Team
for number, team in enumerate(Team.objects.all()):
    Team.objects.filter(pk=team.pk).update(name="W" * 59 + str(number), method="M" * 200)
user = User.objects.get(email="p0@example.org")
user.name = "N" * 100
user.set_password("{PASSWORD}")
user.save()
Challenge.objects.get().organizers.add(user)
Phase.objects.update(detailed_scores=True, freezes="2099-01-01T00:00Z")
"""
CUT_OFF = """[...document.querySelectorAll(".board, .board .num")].some((one) =>
    one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > innerWidth)"""


def test_boards_fit_a_phone_and_keep_the_readers_place(visitor, tmp_path):
    source = load_challenge(folder := small_bursts(tmp_path / "challenge"))
    with Site(tmp_path / "home") as site:
        site.admin("load_challenge", folder)
        tokens = site.enrol(SLUG, 5)
        site.python(PREPARE)
        viewer = visitor(site.serve())
        page = viewer.page

        def send(team, track, noise):
            data = predictions(source.track(track), team, noise, "test")
            reply = site.submit(tokens[team], SLUG, track, data).json()
            return f"{site.outcome(tokens[team], reply['id'])['score']:.4f}"

        for team, noise in enumerate((1, 0.9, 0.6, 0.4)):
            scores = [send(team, track.slug, noise) for track in source.tracks]
        viewer.sign_in("p0@example.org", PASSWORD)
        page.set_viewport_size({"width": 390, "height": 500})
        board = "tracks/high/leaderboard/"
        console = ["", "people/", "teams/", "teams/1/", "submissions/", "results/test/tracks/high/"]
        for path in ["team/", "submissions/", *(f"console/{one}" for one in console)]:
            assert page.goto(HOME + path).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        target = source.track("high").kind.targets[0]
        for path in ("leaderboard/", f"{board}?sort=target:{target}", f"{board}?board=frozen"):
            page.goto(HOME + path)
            viewer.sees(scores[0])
            assert not page.evaluate(CUT_OFF), path
        expect(page.locator(".board tbody .num small").first).to_be_visible()

        page.get_by_text("As a list").click()
        # As wide as with very many columns, also after an update.
        page.evaluate("document.styleSheets[0].insertRule('.board { min-width: 900px }')")
        page.locator("#standings").evaluate("one => one.scrollLeft = 200")
        viewer.sees(send(4, "high", 0.1))
        expect(page.locator("#live ol")).to_be_visible()
        expect(page.get_by_text("As a list")).to_be_in_viewport()
        assert page.locator("#standings").evaluate("one => one.scrollLeft") == 200

        other = page.context.new_page()
        other.on("dialog", lambda dialog: dialog.accept())
        other.goto(f"{HOME}console/results/")
        other.get_by_role("button", name="Publish the results of Test").click()
        viewer.sees("The results were published")
        assert "frozen" not in page.url
