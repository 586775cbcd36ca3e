"""A co-organizer is invited, and accepts first."""

from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge
from affectboard.participation import organizers
from tests.support.open_pages import Tab
from tests.support.world import browser, person


def test_nothing_changes_for_the_invitee_or_their_team_until_they_accept(world, mail_to):
    invitee = world.captain("Sighs")
    mate = world.join(invitee)
    world.submit(invitee)
    people = Tab(browser(world.organizer), f"{world.page}/console/people/")
    assert "Withdraw" in people.after("Invite", email=invitee.email.upper()).forms
    assert f"{world.page}/organize/" in mail_to(invitee.email)
    client = browser(invitee)
    assert client.get(f"{world.page}/console/").status_code in (403, 404)
    assert world.entries()[0]["rank"] == 1

    tab = Tab(client, f"{world.page}/organize/")
    assert "loses its rank" in tab.text
    assert "You are now an organizer" in tab.after("Accept").text
    assert world.entries()[0]["rank"] is None
    assert "is not ranked" in mail_to(mate.email)
    assert "has accepted" in mail_to(world.organizer.email)


def test_an_invitation_that_is_declined_withdrawn_or_orphaned_gives_nothing(world, mail_to):
    Challenge.objects.update(draft=True)
    invitee, path = person("invitee"), f"{world.page}/organize/"
    client = browser(invitee)

    def invite(inviter=world.organizer):
        organizers.invite_organizer(inviter, world.challenge, invitee.email)
        return Tab(client, path)

    invite().click("Decline")
    assert "has declined" in mail_to(world.organizer.email)
    assert client.get(path).status_code == 404

    tab = invite()
    Tab(browser(world.organizer), f"{world.page}/console/people/").click("Withdraw")
    assert "No invitation to organize waits" in tab.after("Accept").text

    colleague = organizers.add_organizer(None, world.challenge, "colleague@example.org")
    tab = invite(colleague)
    organizers.remove_organizer(world.organizer, world.challenge, colleague)
    tab.click("Accept")

    tab = invite()
    User.objects.filter(pk=invitee.pk).update(vouched_for="another")
    tab.click("Accept")
    assert list(world.challenge.organizers.all()) == [world.organizer]
    assert world.challenge.log.filter(action="invited an organizer")[0].detail == "in…@example.org"
