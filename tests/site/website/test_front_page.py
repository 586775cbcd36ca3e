import re
from datetime import UTC, date, datetime

import icalendar
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from affectboard.participation import rulings
from affectboard.publishing.results import publish_results
from affectboard.website import editing
from tests.support.corpora import small_bursts
from tests.support.pictures import png
from tests.support.websites import with_website, write
from tests.support.world import World, browser, hours, work


def front(world, viewer=None):
    return " ".join(browser(viewer).get(f"{world.page}/").text.split())


def preview(html):
    return dict(re.findall(r'property="og:(\w+)"\s+content="([^"]*)"', html))


def test_a_link_has_a_preview(db, folder):
    write(folder, {"wide.png": png()})
    world = World(with_website(folder, banner="wide.png", summary='"Loud" <sounds>'))
    shown = preview(front(world))
    assert shown["title"] == world.challenge.title
    assert shown["description"] == "&quot;Loud&quot; &lt;sounds&gt;"
    assert shown["url"] == f"{settings.SITE_URL}{world.page}/"
    assert browser().get(shown["image"].removeprefix(settings.SITE_URL)).status_code == 200
    shown = preview(browser().get(f"{world.page}/pages/faq/").text)
    assert (shown["title"], shown["description"]) == ("Faq", "Ask us.")


def test_the_calendar_has_all_key_dates_and_moves_an_entry_with_its_date(db, folder):
    def events():
        calendar = icalendar.Calendar.from_ical(browser().get(f"{world.page}/dates.ics").content)
        return {str(one["uid"]): (one["summary"], one.start) for one in calendar.events}

    title = "Workshop; day 1, room \\2"
    world = World(with_website(folder, dates=[{"title": title, "day": date(2099, 10, 17)}]))
    closes = datetime(2099, 3, 1, 12, tzinfo=UTC)
    world.phase(closes=closes)
    before = events()
    assert list(before.values()) == [
        (f"“{world.phase().title}” closes ({world.challenge.title})", closes),
        (f"{title} ({world.challenge.title})", date(2099, 10, 17)),
    ]
    world.phase(closes=closes.replace(day=2))
    assert list(events()) == list(before) and events() != before


def test_the_results_lead_once_they_are_out(world):
    for name, noise in (("Second", 0.5), ("Winners", 0.1)):
        world.submit(world.captain(name), noise=noise)
    world.phase(feedback="none")
    work()
    assert "Winners" not in front(world, world.organizer)
    publish_results(world.organizer, world.phase())
    text = front(world)
    score = f"{world.entries(phase='test')[0]['score']:.4f}"
    order = ["The results are out", "Winners", score, "Second", "Recognise the emotion in a short"]
    places = [text.rindex(words) for words in order]
    assert places == sorted(places)
    assert "results are out" in browser().get("/").text


def test_a_team_sees_its_extension_while_it_is_live(world):
    captain = world.captain()
    phase = world.phase(closes=hours(-3))
    for closes, live in ((hours(-1), False), (hours(5), True)):
        rulings.extend_deadline(world.organizer, world.team(captain), phase, closes, "Flood")
        text = front(world, captain)
        assert ("You have an extension" in text) is live
        assert (f"{closes:%Y-%m-%d %H:%M:%S} UTC" in text) is live
        assert (f"{phase.closes:%Y-%m-%d %H:%M:%S} UTC" in text) is not live
        assert ('class="badge closed"' in text) is not live
    assert "for your team" not in front(world, world.captain())


def test_a_disqualified_team_is_not_asked_to_submit(world):
    captain = world.captain()
    offers = ("/submit/", "Submit a file", "attempts left", "several tracks")
    assert all(offer in front(world, captain) for offer in offers)
    rulings.set_disqualified(world.organizer, world.team(captain), True, "Two accounts")
    text = front(world, captain)
    assert "Your team is disqualified" in text
    assert not any(offer in text for offer in offers)


def test_the_number_of_queries_does_not_grow(db, folder, tmp_path):
    def counts():
        found = []
        for path in ("", "pages/rules/", "dates.ics", "console/website/", "console/pictures/"):
            found.append(queries(f"{world.page}/{path}"))
        return [*found, queries("/")]

    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert client.get(path).status_code == 200
        return len(made)

    world = World(with_website(folder, logo="img/my plot.png"))
    client = browser(world.organizer)
    before = counts()
    World(with_website(small_bursts(tmp_path / "other", slug="other"), logo="img/my plot.png"))
    for number in range(3):
        world.captain()
        text = "[Rules](pages/rules.md) ![Plot](img/my%20plot.png)"
        editing.edit_page(world.organizer, world.challenge, None, title=f"P{number}", text=text)
        world.challenge.announcements.create(title="News", text=text)
    assert counts() == before
