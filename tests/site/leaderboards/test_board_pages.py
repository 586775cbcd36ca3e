"""What the pages around a board say."""

import html
import re

from affectboard.participation import teams
from affectboard.publishing.results import publish_results
from tests.support.world import browser, hours, work


def words(client, url):
    return " ".join(client.get(url).text.split())


def poll_of(client, url):
    return html.unescape(re.search(r'hx-get="([^"]+)"', client.get(url).text)[1])


def test_a_frozen_board_tells_nothing_of_later_entries(world):
    early, newcomer = world.captain(), world.captain()
    worse = world.submit(early, noise=1, at=hours(-3))
    world.submit(early, at=hours(-2))
    world.phase(freezes=hours(-1))
    later = [world.submit(user, noise=0) for user in (early, newcomer)]
    assert [entry["attempts"] for entry in world.entries()] == [2]
    assert [entry["attempts"] for entry in world.entries(world.organizer)] == [3, 1]
    for submission in later:
        page = words(browser(), f"/verify/{submission.proof}/")
        assert ("after the leaderboard froze" in page, "another entry" in page) == (True, False)
    assert "another entry" in words(browser(), f"/verify/{worse.proof}/")


def test_a_tab_that_is_open_during_publishing_is_led_to_the_results(world):
    world.phase(freezes=hours(-1), private_share=0.5)
    world.submit(world.captain(), at=hours(-2))
    work()
    client, board = browser(world.organizer), f"{world.page}/tracks/two/leaderboard/"
    overview = f"{world.page}/leaderboard/"
    polls = [poll_of(client, url) for url in (f"{board}?board=frozen", board, overview)]
    assert [client.get(poll).status_code for poll in polls] == [204] * 3
    assert "on the public part" in words(client, overview)
    publish_results(world.organizer, world.phase())
    assert client.get(polls[0]).url == f"{board}?phase=test"
    assert [client.get(poll)["HX-Refresh"] for poll in polls[1:]] == ["true"] * 2
    assert all("on the private part" in words(client, url) for url in (board, overview))


def test_each_baseline_score_on_the_overview_leads_to_its_own_run(world):
    short, full = world.baseline(track="high", short=True), world.baseline(track="two")
    page = words(browser(), f"{world.page}/leaderboard/")
    links = re.findall(r'baselines/(\d+)/">\s*([^<\s]+)', page)
    assert links == [
        (str(run.pk), f"{world.entries(track=run.track.slug)[0]['score']:.4f}")
        for run in (short, full)
    ]
    assert f"<bdi>{full.title}</bdi>" in page
    assert short.title in page


def test_searches_go_by_words_and_a_teams_list_holds_only_its_own(world):
    users = [world.captain(name) for name in ("Ulm", "Universität zu Ulm")]
    own, other = (world.submit(user).get_absolute_url() for user in users)
    teams.describe_team(users[0], world.challenge, method="A small network")
    assert [one["name"] for one in world.entries(q="ulm universitat")] == ["Universität zu Ulm"]
    assert [one["name"] for one in world.entries(q="network ulm")] == ["Ulm"]

    client, console = browser(world.organizer), f"{world.page}/console"
    team_page = client.get(f"{console}/teams/{world.team(users[0]).pk}/").text
    listed = client.get(re.search(r'href="([^"]+)">\s*Its submissions', team_page)[1]).text
    assert (own in listed, other in listed) == (True, False)
    found = client.get(f"{console}/submissions/", {"q": "ulm universitat"}).text
    assert (own in found, other in found) == (False, True)
    searches = (("teams", "ulm universitat"), ("people", f"{users[1].email} sömewhere"))
    for page, query in searches:
        assert len(client.get(f"{console}/{page}/", {"q": query}).context["page"]) == 1


def test_an_entry_is_never_compared_with_itself(world):
    client, url = browser(world.organizer), f"{world.page}/console/results/test/tracks/two/"

    def compared(**query):
        work()
        page = client.get(url, query).text
        chosen = re.findall(r'value="(\d+)"\s+selected', page)
        return list(map(int, chosen)) if "The difference is" in page else None

    best = world.submit(user := world.captain(), noise=0.1).pk
    assert compared() is compared(first=best) is None
    weaker = world.submit(user, noise=0.9).pk
    assert compared(first=best) == [best, weaker]
    rival = world.submit(world.captain(), noise=0.5).pk
    assert (compared(), compared(first=rival)) == ([best, rival], [rival, best])
    assert compared(first=rival, second=rival) is None


def test_a_confusion_matrix_says_which_part_it_shows(world):
    world.phase(private_share=0.5)
    first, _ = (world.submit(world.captain(), track="type") for _ in range(2))
    work()
    client = browser(world.organizer)

    def part_on(url):
        return re.search(r"<h2> ?Confusion[^<]*<small>(\w+) part", words(client, url))[1]

    assert part_on(first.get_absolute_url()) == "public"
    assert part_on(f"{world.page}/console/results/test/tracks/type/") == "private"
    publish_results(world.organizer, world.phase())
    assert part_on(first.get_absolute_url()) == "private"
