"""A kept reply never tells anyone more than a fresh one would."""

from django.contrib.sessions.models import Session

from affectboard.loading import editing
from affectboard.participation.organizers import add_organizer, remove_organizer
from tests.support.world import api, browser, hours, work


def test_a_cached_reply_never_crosses_a_visibility_rule(world):
    world.submit(world.captain(), data := world.file())
    work()
    score, colleague = f"{world.true_score(data):.4f}", world.sign()
    page, route = f"{world.page}/tracks/two/leaderboard/", f"{world.api}/tracks/two/leaderboard"
    readers = {user: (browser(user), api(user)) for user in (None, colleague)}

    def sees(user):
        found = {
            score in readers[user][0].get(page).text,
            score.rstrip("0") in readers[user][1].get(route).text,
        }
        assert len(found) == 1
        return found.pop()

    assert (sees(None), sees(colleague)) == (True, True)
    world.phase(feedback="none")
    assert (sees(None), sees(colleague)) == (False, False)
    add_organizer(None, world.challenge, colleague.email)
    assert (sees(colleague), sees(None)) == (True, False)
    remove_organizer(world.organizer, world.challenge, colleague)
    assert not sees(colleague)
    world.phase(feedback="public")
    assert sees(None)
    editing.edit_challenge(world.organizer, world.challenge, title="T", description="", draft=True)
    assert not sees(None)


def test_a_cached_reply_ends_when_the_next_phase_opens(world, monkeypatch):
    world.phase(opens=hours(1))
    reader, route, later = api(), f"{world.api}/tracks/two/leaderboard", hours(2)
    assert reader.get(route).json()["phase"] == "validation"
    monkeypatch.setattr("django.utils.timezone.now", lambda: later)
    assert reader.get(route).json()["phase"] == "test"


def test_a_cached_reply_ends_with_its_session_or_token(world):
    world.submit(world.captain(), data := world.file())
    world.phase(feedback="none")
    work()
    page, route = browser(world.organizer), api(world.organizer)
    urls = (f"{world.page}/tracks/two/leaderboard/", f"{world.api}/tracks/two/leaderboard")
    assert f"{world.true_score(data):.4f}" in page.get(urls[0]).text
    assert route.get(urls[1]).json()["entries"]
    Session.objects.all().delete()
    world.organizer.tokens.all().delete()
    assert (
        f"{world.true_score(data):.4f}" in page.get(urls[0]).text,
        route.get(urls[1]).status_code,
    ) == (False, 401)
