"""One team's extension, and a call for papers that comes from the folder."""

import pytest

from affectboard.papers.call import call_of
from affectboard.participation import rulings
from affectboard.runtime.errors import Denied
from affectboard_scoring import ChallengeError, load_challenge
from tests.support.corpora import redefine
from tests.support.open_pages import Tab, strict_browser
from tests.support.papers import ask, hand_in
from tests.support.world import api, browser, hours

CALL = {"deadline": "2099-03-01 23:59:59 AoE", "team_fields": ["Authors"], "needed_in": ["test"]}


def test_one_team_gets_more_time_and_its_rank_back(world, mail_to):
    late, other = world.captain(), world.captain()
    world.submit(late)
    ask(world, paper_deadline=hours(-1), limited_phases=["test"])
    team = world.team(late)
    tab = Tab(strict_browser(world.organizer), f"{world.page}/console/teams/{team.pk}/")
    given = {"paper-closes_1": "UTC", "paper-reason": "Illness"}
    early = tab.after("Give more time", **given, **{"paper-closes_0": "2020-01-01T00:00:00"})
    assert "Choose a time after" in early.text
    granted = tab.after("Give more time", **given, **{"paper-closes_0": "2099-01-01T00:00:00"})
    assert "Paper deadline moved to 2099-01-01" in granted.text
    assert "Paper deadline moved" in mail_to(late.email)
    assert api(late).get(f"{world.api}/paper").json()["deadline"].startswith("2099")
    for user, extended in ((late, True), (other, False)):
        assert ("Hand in the paper" in browser(user).get(f"{world.page}/paper/").text) == extended
    assert "still owes its paper" in browser(late).get(f"{world.page}/team/").text
    with pytest.raises(Denied, match="were due"):
        hand_in(world, other)

    assert world.entries()[0]["lacks_paper"]
    results = f"{world.page}/console/results/"
    assert "Papers are not due yet" in browser(world.organizer).get(results).text
    hand_in(world, late)
    assert "not due" not in browser(world.organizer).get(results).text
    assert world.entries()[0]["rank"] == 1
    rulings.withdraw(world.organizer, team.rulings.get(), "It is in")
    with pytest.raises(Denied, match="were due"):
        hand_in(world, late, "Another title")


def test_the_folder_sets_the_call_and_the_consoles_edits_stay(world, folder):
    ask(world, submission_fields="Outside data")
    world.reload(overwrite=True)
    assert world.challenge.submission_fields == ["Outside data"]  # the folder says nothing of it

    redefine(folder, papers=CALL)
    assert "Papers: deadline goes from none to 2099-03-02T11:59:59" in world.reload()
    call = call_of(world.challenge)
    assert (world.challenge.paper_zone, call["limited_phases"]) == ("AoE", ["test"])
    assert (call["team_fields"], call["submission_fields"]) == ("Authors", "Outside data")
    assert "Nothing changed" in world.reload()

    ask(world, team_fields="Funding")
    redefine(folder, papers=CALL | {"team_fields": ["Names"]})
    assert "team_fields stays as edited" in world.reload()
    redefine(folder, edit=lambda definition: definition.pop("papers"))
    world.reload(overwrite=True)
    assert not any(call_of(world.challenge).values())


@pytest.mark.parametrize(
    ("papers", "said"),
    [
        ({"needed_in": "test"}, "give its deadline"),
        (CALL | {"needed_in": "final"}, "final is no phase"),
        ({"submission_fields": ["a=b"]}, "without ="),
    ],
)
def test_a_faulty_call_is_named_before_any_site_sees_it(folder, papers, said):
    with pytest.raises(ChallengeError, match=said):
        load_challenge(redefine(folder, papers=papers))
