"""A form that is sent twice acts once."""

import copy
import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from affectboard.accounts.models import ApiToken
from affectboard.participation import invitations, teams
from affectboard.repeats import middleware
from affectboard.repeats.models import SentForm
from affectboard.submissions.models import CheckedFile
from tests.support.open_pages import Tab, strict_browser
from tests.support.world import PASSWORD, person

NEWS = {"title": "News", "text": "Text"}


def announcements(world):
    return Tab(strict_browser(world.organizer), f"{world.page}/console/announcements/")


def twin(client):
    """The same browser, which drops this request's reply."""
    other = strict_browser()
    other.cookies = copy.deepcopy(client.cookies)
    return other


def test_a_repeat_lands_on_the_result_but_a_fresh_page_acts_again(world):
    tab = announcements(world)
    tab.click("Announce", twin(tab.client), **NEWS)
    result = tab.after("Announce", **NEWS)
    assert "on the challenge&#x27;s front page" in result.text
    assert world.challenge.announcements.count() == 1
    result.click("Announce", **NEWS)
    assert world.challenge.announcements.count() == 2


def test_a_late_repeat_says_that_nothing_was_done(world, monkeypatch):
    monkeypatch.setattr(middleware, "DOUBLE_CLICK_SECONDS", -1)
    tab = announcements(world)
    tab.after("Announce", **NEWS)
    assert "nothing was done again" in tab.after("Announce", **NEWS).text
    assert world.challenge.announcements.count() == 1


def test_requests_at_one_moment_make_one_token_and_all_show_it(transactional_db):
    tab = Tab(strict_browser(person()), "/account/")

    def click(client):
        try:
            return tab.click("Create a token", client, name="Lab").text
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        pages = list(pool.map(click, [twin(tab.client) for _ in range(6)]))
    (token,) = {re.search(r"afb_[\w-]+", page)[0] for page in pages}
    assert ApiToken.objects.count() == 1
    assert token.encode() not in bytes(SentForm.objects.get().reply)
    tab.client.cookies.pop("sessionid")
    assert token not in tab.click("Create a token", name="Lab").text


@pytest.mark.parametrize("first_reply_arrives", [True, False])
def test_a_sign_in_sent_twice_signs_in(db, first_reply_arrives):
    typed = {"login": person().email, "password": PASSWORD}
    tab = Tab(strict_browser(), "/accounts/login/")
    tab.client.session.save()
    tab.click("Sign In", None if first_reply_arrives else twin(tab.client), **typed)
    assert tab.click("Sign In", **typed)["Location"] == "/"
    assert tab.client.get("/account/").status_code == 200


def test_a_refused_form_is_tried_afresh_and_what_is_gone_is_no_404(world):
    user = world.captain()
    teams.leave_team(user, world.challenge)
    invitations.invite(world.captain("Sighs"), world.challenge, user.email, True)
    tab, other = (Tab(strict_browser(user), f"{world.page}/team/") for _ in range(2))
    world.challenge.teams.filter(name="Sighs").update(disqualified_at=user.joined_at)
    assert "disqualified" in tab.after("Accept").text
    world.challenge.teams.update(disqualified_at=None)
    for _ in range(2):
        assert "You are now in Sighs" in tab.after("Accept").text
    assert 'class="note error"' in other.after("Accept").text


def test_an_upload_is_a_repeat_only_with_the_same_bytes(world):
    tab = Tab(strict_browser(world.captain()), f"{world.page}/tracks/two/submit/")
    data = world.file()
    corrected = data.rstrip()[:-1] + (b"1" if data.rstrip()[-1:] != b"1" else b"2")
    counts = []
    for content in (data.rstrip(), data.rstrip(), corrected):
        tab.click(next(iter(tab.forms)), file=io.BytesIO(content))
        counts.append(CheckedFile.objects.count())
    assert counts == [1, 1, 2]


def test_a_sign_in_in_mid_action_leads_back_to_the_form(world):
    tab = Tab(strict_browser(user := world.captain()), f"{world.page}/team/")
    tab.client.cookies.pop("sessionid")
    sign_in = tab.after("Leave")
    assert "nothing was done" in sign_in.text
    assert sign_in.after("Sign In", login=user.email, password=PASSWORD).path == tab.path
    assert "The form had expired" in tab.after("Leave").text
    assert tab.client.get(f"{tab.path}leave/")["Location"] == tab.path
    assert world.team(user)
