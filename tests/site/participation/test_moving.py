"""An organizer moves or removes a member, and withdraws a grant."""

import pytest

from affectboard.participation import rulings, teams
from affectboard.participation.ledger import Ledger
from affectboard.participation.moving import move_member
from affectboard.runtime.errors import CapReached, Conflict, Denied
from affectboard.runtime.models import OutgoingMail
from tests.support.open_pages import Tab
from tests.support.world import browser, hours


def team_page(world, user):
    return f"{world.page}/console/teams/{world.team(user).pk}/"


def member_page(world, user):
    return f"{team_page(world, user)}members/{user.pk}/"


def test_a_move_is_previewed_and_then_done_once(world, mail_to):
    captain, host = world.captain("Old"), world.captain("New")
    stayer = world.join(captain)
    world.submit(captain)
    console, path = browser(world.organizer), member_page(world, captain)
    assert "no team called “Nowhere”" in console.get(path, {"to": "Nowhere"}).text
    mails = OutgoingMail.objects.count()
    tab, old_tab = Tab(console, f"{path}?to=new"), Tab(console, path)
    assert "1 on “" in tab.text and f"{stayer.name} becomes the captain" in tab.text
    assert (world.team(captain).name, world.used(host)) == ("Old", 0)
    assert OutgoingMail.objects.count() == mails

    assert "is now in “New”" in tab.after("Move", reason="Wrong lab").text
    assert (world.team(captain).name, world.used(host), world.used(stayer)) == ("New", 1, 1)
    assert all("Wrong lab" in mail_to(one.email) for one in (captain, host, stayer))
    assert f"{stayer.name} now leads Old" in mail_to(stayer.email)
    line = world.challenge.log.get(action="moved a member")
    assert line.subject == captain and line.detail.startswith("from Old to New")
    assert "no longer in “Old”" in old_tab.after("Remove", reason="Again").text
    assert world.team(captain).name == "New"


def test_moves_neither_reset_nor_multiply_attempts_and_grants(world):
    one, other = world.captain("One"), world.captain("Other")
    mover = world.join(one)
    world.phase(cap=2)
    world.submit(one)
    rulings.grant_attempts(world.organizer, world.team(one), world.phase(), None, 1, "Outage")

    def move(user, to):
        move_member(world.organizer, world.team(user), user, to and world.team(to), "Asked")

    def balance(user):
        found = Ledger(world.team(user)).balance(world.phase(), world.track())
        return found.used, found.cap

    for host in (other, one, other, one):
        move(mover, host)
    assert (balance(one), balance(other)) == ((1, 3), (1, 2))
    world.submit(one), world.submit(other)
    with pytest.raises(CapReached, match="3 attempts of 2"):
        move(mover, other)
    assert (world.team(mover).name, balance(other)) == ("One", (2, 2))
    move(mover, None)
    teams.found_team(mover, world.challenge, "Fresh")
    assert balance(mover) == (2, 2)
    rulings.set_disqualified(world.organizer, world.team(mover), True, "Cheating")
    with pytest.raises(Denied, match="disqualified"):
        move(mover, one)


def test_withdrawn_attempts_are_gone_but_entries_stay(world, mail_to):
    captain = world.captain()
    world.phase(cap=1)
    rulings.grant_attempts(world.organizer, world.team(captain), world.phase(), None, 3, "Outage")
    world.submit(captain), world.submit(captain)
    console = browser(world.organizer)
    tab, old_tab = Tab(console, team_page(world, captain)), Tab(console, team_page(world, captain))
    assert "Withdraw" not in tab.after("Withdraw", reason="Meant for another").forms
    assert "already been withdrawn" in old_tab.after("Withdraw", reason="Twice").text
    with pytest.raises(CapReached):
        world.submit(captain)
    team = world.team(captain)
    assert (team.submissions.count(), sum(line.change for line in Ledger(team).lines())) == (2, -2)
    assert "cap on two from 4 to 1" in mail_to(captain.email)
    with pytest.raises(Conflict):
        rulings.withdraw(world.organizer, team.rulings.get(kind="withdrawn"), "No grant")


def test_an_extension_shows_only_while_it_holds(world):
    captain = world.captain()
    team, client = world.team(captain), browser(captain)

    def extended():
        return "Extended to" in client.get(f"{world.page}/team/").text

    rulings.extend_deadline(world.organizer, team, world.phase(closes=hours(-1)), hours(5), "Ill")
    assert extended()
    world.phase(closes=hours(10))
    assert not extended()
    world.phase(closes=hours(-1))
    rulings.withdraw(world.organizer, team.rulings.get(), "Recovered")
    assert not extended()
    with pytest.raises(Denied, match="closed at"):
        world.submit(captain)


def test_the_pages_make_as_many_queries_for_a_busy_team(world, django_assert_max_num_queries):
    captain, _ = world.captain(), world.captain("Host")
    world.join(captain)
    console = browser(world.organizer)
    pages = [team_page(world, captain), member_page(world, captain)]

    def queries():
        world.submit(captain)
        rulings.grant_attempts(world.organizer, world.team(captain), world.phase(), None, 1, "Why")
        with django_assert_max_num_queries(150) as made:
            assert all(console.get(page).status_code == 200 for page in pages)
        return len(made)

    queries()  # the first visit fills caches
    before = queries()
    world.join(captain), world.captain()
    assert queries() == before
