"""A form that was opened earlier undoes no newer edit."""

import io
from datetime import UTC, datetime

import pytest

from affectboard.loading import editing, uploads
from affectboard.participation import licences, teams
from tests.support.forms import zipped
from tests.support.open_pages import Tab, strict_browser
from tests.support.world import hours, person

CONFLICT = "changed after you opened this page"


def console(world, page):
    return Tab(strict_browser(world.organizer), f"{world.page}/console/{page}/")


def team_page(world, user):
    return Tab(strict_browser(user), f"{world.page}/team/")


def test_a_phase_form_keeps_a_newer_deadline(world):
    tab = console(world, f"phases/{world.phase(closes=hours(1)).pk}")
    world.phase(closes=(later := hours(48)))
    tab.click("Save the phase", title="Final")
    assert (world.phase().title, world.phase().closes) == ("Final", later)


def test_a_conflict_shows_both_values_keeps_what_was_typed_and_can_be_settled(world):
    tab = console(world, f"phases/{world.phase().pk}")
    world.phase(closes=datetime(2098, 1, 2, tzinfo=UTC), cap=9)
    typed = {"title": "Final", "closes_0": "2099-03-01T23:59:59", "closes_1": "AoE"}
    refused = tab.after("Save the phase", **typed)
    assert "2098-01-02 00:00:00 UTC" in refused.text
    assert "2099-03-02 11:59:59 UTC" in refused.text
    assert (world.phase().title, world.phase().closes.year) == ("Test", 2098)
    refused.click("Save the phase")
    assert (world.phase().title, world.phase().closes.year, world.phase().cap) == ("Final", 2099, 9)


def test_the_same_change_by_two_people_is_no_conflict(world):
    tab = console(world, f"phases/{world.phase().pk}")
    world.phase(cap=9)
    assert "The phase is saved" in tab.after("Save the phase", cap="9").text


def test_a_phase_is_added_whole(world):
    console(world, "phases/new").click("Save the phase", slug="extra", title="Extra")
    assert (world.phase("extra").title, world.phase("extra").cap) == ("Extra", 5)


def test_texts_keep_a_challenge_open_and_its_newer_texts(world):
    def edit(**fields):
        editing.edit_challenge(world.organizer, world.challenge, **fields)

    edit(draft=True, description="\nOne\r\ntwo \n")
    tab = console(world, "settings")
    edit(draft=False, description="Newer", **{f"track_{world.track().pk}": "Renamed"})
    tab.click("Save", title="Another")
    world.challenge.refresh_from_db()
    assert (world.challenge.title, world.challenge.draft) == ("Another", False)
    assert (world.challenge.description, world.track().title) == ("Newer", "Renamed")


def test_going_back_saves_other_values_and_asks_before_it_restores_the_first(world):
    tab = console(world, f"phases/{world.phase().pk}")
    for cap in (7, 8, 7):
        tab.click("Save the phase", cap=str(cap))
        assert world.phase().cap == cap
    assert CONFLICT in tab.after("Save the phase").text
    assert world.phase().cap == 7


@pytest.mark.parametrize("typed", [{}, {"text": "Mine"}])
def test_a_licence_is_not_published_over_an_unseen_one(world, typed):
    tab = console(world, "licence")
    licences.publish_licence(world.organizer, world.challenge, "Theirs", sign_again=False)
    assert CONFLICT in tab.after("Publish", **typed).text
    assert licences.current_licence(world.challenge).text == "Theirs"


def test_a_profile_keeps_a_newer_name_and_a_conflict_stays_text(db):
    user = person()
    first, second, third = (Tab(strict_browser(user), "/account/") for _ in range(3))
    first.click("Save", name="<i>New</i>")
    second.click("Save", mail_scores="")
    assert "<strong>&lt;i&gt;New&lt;/i&gt;</strong>" in third.after("Save", name="Other").text
    user.refresh_from_db()
    assert (user.name, user.mail_scores) == ("<i>New</i>", False)


def test_members_describe_their_team_side_by_side(world):
    member = world.join(captain := world.captain())
    first, second = team_page(world, captain), team_page(world, member)
    first.click("Save", name="Renamed", method="Ridge")
    teams.hand_over(captain, world.challenge, member.email)
    second.click("Save", code_url="example.org/code")
    team = world.team(member)
    assert (team.name, team.method, team.code_url) == (
        "Renamed",
        "Ridge",
        "https://example.org/code",
    )


def test_an_old_form_to_found_a_team_leaves_the_one_since_joined_alone(world):
    tab = team_page(world, user := world.sign())
    world.join(captain := world.captain("Sighs"), user)
    teams.describe_team(captain, world.challenge, method="Ridge")
    assert "You are now in the team “Sighs”" in tab.after("Create the team", name="Own").text
    assert (world.team(user).name, world.team(user).method) == ("Sighs", "Ridge")


@pytest.mark.parametrize(
    ("button", "typed"),
    [("Leave", {}), ("Save", {"method": "Old"}), ("Invite", {"email": "a@example.org"})],
)
def test_a_page_of_the_former_team_does_nothing_to_the_next(world, button, typed):
    tab = team_page(world, user := world.captain())
    teams.leave_team(user, world.challenge)
    assert "You are no longer in a team" in tab.after(button, **typed).text
    teams.found_team(user, world.challenge, "Next")
    assert "nothing was done" in tab.after(button, **typed).text
    team = world.team(user)
    assert (team.name, team.method, team.invitations.count()) == ("Next", "", 0)


def test_a_file_checked_for_one_team_is_not_sent_for_the_next(world):
    tab = Tab(strict_browser(user := world.captain()), f"{world.page}/tracks/two/submit/")
    checked = tab.after(next(iter(tab.forms)), file=io.BytesIO(world.file()))
    teams.leave_team(user, world.challenge)
    world.join(world.captain(), user)
    assert "nothing was spent" in checked.after(next(iter(checked.forms))).text
    assert world.used(user) == 0


def test_a_folder_replaces_no_edit_that_its_preview_did_not_name(world, folder):
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
    upload = uploads.preview_upload(
        world.organizer, world.challenge, io.BytesIO(zipped(files)), overwrite=True
    )
    tab = Tab(strict_browser(world.organizer), f"/uploads/{upload.pk}/")
    world.phase(cap=9)
    again = tab.after("Apply the changes")
    assert ("cap goes from 9 to 5" in again.text, world.phase().cap) == (True, 9)
    again.click("Apply the changes")
    assert world.phase().cap == 5
