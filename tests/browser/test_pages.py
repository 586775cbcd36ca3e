"""Every page of the demo, with data on it, under axe-core."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.running import Site

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
BURSTS, TALK = "/c/demo-bursts/", "/c/demo-talk/"
PUBLISHED_FIGURE = """
from affectboard.challenges.models import Track
figure = {"system": "A made-up system", "source": "None", "validation": 0.5, "test": 0.5}
Track.objects.filter(slug="high").update(published=[figure])
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("demo") / "home", OMP_NUM_THREADS="1") as site:
        site.logins = json.loads(
            site.python(
                "import json; from affectboard.demo.populate import *; "
                "print(json.dumps(demo_logins()))"
            ).splitlines()[-1]
        )
        site.python(PUBLISHED_FIGURE)
        systems = "--system egemaps --system botw --track high --track affect"
        site.admin("run_baselines", *systems.split(), "--short")
        yield site.serve()


def visit(viewer, *paths):
    for path in paths:
        assert viewer.page.goto(path).ok, path
        viewer.inspect()


def test_public_pages(demo, visitor):
    viewer = visitor(demo)
    visit(
        viewer,
        "/",
        "/api/v1/docs",
        "/manual/",
        "/manual/tutorial/",
        "/manual/challenge-folder/",
        "/accounts/login/",
        "/accounts/signup/",
        "/accounts/password/reset/",
    )
    visit(
        viewer,
        *(
            BURSTS + page
            for page in ("", "leaderboard/", "tracks/high/leaderboard/", "licence/", "baselines/")
        ),
    )
    visit(viewer, f"{BURSTS}pages/scoring/")
    assert viewer.page.locator("mfrac").bounding_box()["height"] > 30  # it is set as a fraction
    assert viewer.page.evaluate("[...document.images].every(image => image.naturalWidth)")
    viewer.page.goto("/nowhere/")
    viewer.inspect()


def test_a_participants_pages(demo, visitor):
    viewer = visitor(demo)
    viewer.sign_in("participant@example.org", demo.logins["participant@example.org"])
    viewer.page.goto(f"{BURSTS}tracks/high/submit/")
    viewer.attach((demo.home / "demo/try-high.csv").read_bytes())
    viewer.click("Check the file")
    viewer.click("Submit, and spend attempt 1 of 5")
    viewer.sees("Rank so far")
    viewer.inspect("submission")
    for page in (
        "",
        "data/",
        "team/",
        "submissions/",
        "licence/",
        "tracks/high/leaderboard/",
        "tracks/type/submit/",
        "baselines/1/",
    ):
        viewer.page.goto(BURSTS + page)
        viewer.inspect(f"member-{page.strip('/').replace('/', '-') or 'front'}")
    visit(
        viewer,
        "/account/",
        "/account/delete/",
        "/accounts/email/",
        "/accounts/password/change/",
        "/accounts/logout/",
    )
    visit(viewer, "/accounts/2fa/", "/accounts/2fa/totp/activate/")
    if "reauthenticate" in viewer.page.url:
        viewer.fill(password=demo.logins["participant@example.org"])
        viewer.click("Confirm")
    viewer.sees("Authenticator secret")
    viewer.inspect("two-factor")


def test_a_point_of_the_map_plays_its_clip(demo, visitor):
    viewer = visitor(demo)
    page = viewer.page
    viewer.sign_in("participant@example.org", demo.logins["participant@example.org"])
    page.goto(f"{BURSTS}data/")
    viewer.click("The data at a glance")
    page.locator("#map").click(timeout=120_000)  # it may still be in the making
    expect(page.locator("#opened audio")).to_have_js_property("ended", True)
    viewer.inspect("glance")
    name = page.locator("#opened strong")
    first = name.inner_text()
    page.locator("#map").press("PageDown")
    page.locator("#map").press("Enter")
    expect(name).not_to_have_text(first)


def test_pointing_at_a_moment_says_which_words_made_the_value(demo, visitor):
    viewer = visitor(demo)
    viewer.sign_in("participant@example.org", demo.logins["participant@example.org"])
    viewer.page.goto(f"{TALK}baselines/")
    viewer.page.locator("main li a").first.click()
    viewer.click("Which words matter?")
    viewer.click("valence")
    expect(viewer.page.get_by_label("Words that push up").locator("tbody th").first).to_have_text(
        "schön"
    )
    viewer.page.locator("[data-word=schrecklich]").first.hover()
    viewer.sees("schrecklich \u22120.")
    viewer.inspect("explanation")
    before = viewer.page.locator("#why").inner_text()
    viewer.page.get_by_label("Moment", exact=True).press("ArrowRight")
    expect(viewer.page.locator("#why")).not_to_have_text(before)

    page, why = viewer.page, viewer.page.locator("#why")
    page.locator("#traces").click(position={"x": 200, "y": 50})
    pinned = why.inner_text()
    page.locator("[data-word=schrecklich]").first.hover()
    expect(why).to_have_text(pinned)
    page.reload()
    expect(why).to_have_text(pinned)
    viewer.inspect("explanation-pinned")
    viewer.click("arousal")
    expect(why).to_contain_text(pinned.partition(" the model")[0])
    viewer.click("Unpin")
    assert "moment" not in page.url


def test_the_preview_of_a_page_follows_the_typing(demo, visitor):
    viewer = visitor(demo)
    viewer.sign_in("organizer@example.org", demo.logins["organizer@example.org"])
    visit(viewer, f"{TALK}console/pictures/", f"{TALK}console/website/")
    viewer.click("Add a page")
    viewer.fill(title="Prizes", text="The **first** prize is $x^2$. See [this](lost.md).")
    expect(viewer.page.locator("#page_preview msup")).to_be_visible()
    viewer.sees("The link to lost.md is broken")
    viewer.fill(text="The **only** prize")
    expect(viewer.page.locator("#page_preview strong")).to_have_text("only")
    viewer.inspect("page-editor")
    viewer.click("Save")
    viewer.sees("The page is saved.")


def test_an_organizers_pages(demo, visitor):
    viewer = visitor(demo)
    viewer.sign_in("organizer@example.org", demo.logins["organizer@example.org"])
    pages = " people/ teams/ teams/1/ submissions/ settings/ phases/new/ licence/ data/"
    pages += " baselines/ announcements/ results/ records/"
    visit(
        viewer,
        *(f"{BURSTS}console/{page}" for page in [*pages.split(" "), "results/test/tracks/high/"]),
        "/submissions/8/",
    )
