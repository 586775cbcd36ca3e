"""What people are told when they leave, join or merge, and when their team is disqualified."""

from affectboard.participation import invitations, rulings, teams
from affectboard.personal_data import delete_account
from tests.support.world import PASSWORD, api, browser, hours


def test_only_attempts_under_a_cap_are_said_to_carry_and_that_is_said_beforehand(world):
    leaver, host = world.captain("Old"), world.captain("Host")
    world.join(leaver)
    world.submit(leaver, phase="validation"), world.submit(leaver), world.submit(host)
    on_two = f"on “{world.track()}” in the phase “{world.phase()}”"
    one = [{"phase": "test", "track": "two", "attempts": 1}]
    invitations.invite(host, world.challenge, leaver.email)
    invitations.offer_merge(host, world.challenge, "Old")

    page = browser(leaver).get(f"{world.page}/team/").text
    assert f"against your next team: 1 {on_two}. Leave?" in page
    assert "You would bring" in page and f"<li>2 {on_two}</li>" in page
    team = api(leaver).get(f"{world.api}/team").json()
    assert team["carried"] == one
    assert team["merge_offers"][0]["spent_together"] == [one[0] | {"attempts": 2}]
    # An offer tells its maker nothing about the other team.
    assert api(host).get(f"{world.api}/team").json()["merge_offers"][0]["spent_together"] is None

    teams.leave_team(leaver, world.challenge)
    page = browser(leaver).get(f"{world.page}/team/").text
    assert page.count(f"<li>1 {on_two}</li>") == 2
    assert f"in the phase “{world.phase('validation')}”" not in page
    assert api(leaver).get(f"{world.api}/invitations").json()[0]["carried"] == one


def test_those_who_stay_hear_of_each_departure_and_of_their_new_captain(world, mail_to):
    captain = world.captain("Sighs")
    heir, dismissed, deleted, stayer = (world.join(captain) for _ in range(4))
    teams.dismiss(captain, world.challenge, dismissed.email)
    delete_account(deleted, PASSWORD)
    teams.leave_team(captain, world.challenge)
    for news in (
        f"has removed {dismissed.name}",
        "has deleted their account",
        f"{captain.name} has left the team. {heir.name} is now its captain.",
    ):
        assert news in mail_to(heir.email) and news in mail_to(stayer.email)


def test_a_disqualified_team_is_offered_no_upload(world):
    client = browser(captain := world.captain())
    offers = {
        "submissions/": "Upload a file",
        "tracks/two/submit/": 'type="file"',
        "submit/": 'type="file"',
        "team/": "Submit a file",
    }
    assert all(offer in client.get(f"{world.page}/{path}").text for path, offer in offers.items())
    rulings.set_disqualified(world.organizer, world.team(captain), True, "Cheating")
    for path, offer in offers.items():
        page = client.get(f"{world.page}/{path}").text
        assert offer not in page and "cannot submit" in page, path


def test_a_submission_offers_more_only_while_its_team_can_enter(world):
    world.phase(counts="chosen")
    client = browser(captain := world.captain())
    address = world.submit(captain).get_absolute_url()

    def offers():
        page = client.get(address).text
        return {offer in page for offer in ("Send another file", "Let this entry count")}

    assert offers() == {True}
    phase = world.phase(opens=hours(-2), closes=hours(-1))
    assert offers() == {False}
    rulings.extend_deadline(world.organizer, world.team(captain), phase, hours(1), "An outage")
    assert offers() == {True}
    rulings.set_disqualified(world.organizer, world.team(captain), True, "Cheating")
    assert offers() == {False}
