import contextlib

import pytest
from django.db import transaction
from django.http import Http404
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from affectboard.challenges.models import Challenge
from affectboard.participation import invitations, rulings, teams
from affectboard.personal_data import delete_account
from affectboard.publishing.results import publish_results
from affectboard.runtime.errors import CapReached, Conflict, Denied, Invalid
from affectboard.submissions.choosing import choose
from tests.support.world import PASSWORD, api, move, person


def merge(world, host, guest):
    offer = invitations.offer_merge(
        host, world.challenge, getattr(world.team(guest), "name", "nobody")
    )
    invitations.accept_merge(guest, world.challenge, offer.pk)


def spend(world, user, count):
    return [world.submit(user) for _ in range(count)]


def test_only_the_invitee_accepts_and_only_after_signing(world, mail_to):
    captain, invitee = world.captain("Sighs"), person()
    invitation = invitations.invite(captain, world.challenge, invitee.email.upper())
    assert "Sighs" in mail_to(invitee.email)
    with pytest.raises(Http404):
        invitations.accept_invitation(world.sign(), world.challenge, invitation.pk)
    with pytest.raises(Denied, match="Sign"):
        invitations.accept_invitation(invitee, world.challenge, invitation.pk)
    assert invitations.accept_invitation(
        world.sign(invitee), world.challenge, invitation.pk
    ) == world.team(captain)
    with pytest.raises(Denied, match="captain"):
        invitations.invite(invitee, world.challenge, "third@example.org")


def test_one_team_per_person_a_size_limit_and_distinct_names(world):
    Challenge.objects.update(team_size=2)
    captain, other = world.captain("The Sighs"), world.captain()
    with pytest.raises(Conflict, match="already in the team"):
        teams.found_team(captain, world.challenge, "Another")
    with pytest.raises(Conflict, match="already in the team"):
        world.join(other, captain)
    with pytest.raises(Conflict, match="already a team"):
        teams.found_team(world.sign(), world.challenge, " the  SIGHS\u200b")
    world.join(captain)
    with pytest.raises(Conflict, match="limit of 2"):
        world.join(captain)
    with pytest.raises(Conflict, match="limit is 2"):
        merge(world, captain, other)


def test_handing_over_leaving_and_freeing_a_name(world):
    first = world.captain("Sighs")
    second = world.join(first)
    teams.hand_over(first, world.challenge, second.email)
    assert world.team(first).captain == second
    teams.leave_team(second, world.challenge)
    assert world.team(first).captain == first
    teams.leave_team(first, world.challenge)
    assert teams.found_team(second, world.challenge, "Sighs").captain == second


def test_a_leaver_carries_what_was_spent_until_then(world):
    captain = world.captain()
    leaver = world.join(captain)
    submission, *_ = spend(world, captain, 3)
    teams.leave_team(leaver, world.challenge)
    spend(world, captain, 1)
    teams.found_team(leaver, world.challenge, "Fresh start")
    assert (world.used(leaver), world.used(captain)) == (3, 4)
    assert api(leaver).get(f"/api/v1/submissions/{submission.pk}").status_code == 404


def test_a_team_takes_on_carried_attempts_only_by_consent_and_within_the_cap(world):
    mover, host, busy_host = world.captain(), world.captain(), world.captain()
    spend(world, mover, 3)
    spend(world, busy_host, 3)
    teams.leave_team(mover, world.challenge)
    with pytest.raises(Conflict, match="must invite you again"):
        world.join(host, mover, accepts_spent=False)
    with pytest.raises(CapReached, match="6 attempts of 5"):
        world.join(busy_host, mover)
    assert (world.used(host), world.used(busy_host)) == (0, 3)
    world.join(host, mover)
    assert world.used(host) == 3


def test_a_merge_joins_entries_and_attempts_if_they_fit(world):
    host, guest, third = world.captain("Host"), world.captain(), world.captain()
    spend(world, host, 2)
    world.submit(guest, noise=0)
    spend(world, third, 3)
    merge(world, host, guest)
    assert (world.team(guest).name, world.used(guest)) == ("Host", 3)
    assert [(entry["name"], entry["score"]) for entry in world.entries()][::2] == [("Host", 1)]
    with pytest.raises(CapReached):
        merge(world, host, third)


def test_a_disqualified_team_cannot_start_over(world):
    user = world.captain()
    rulings.set_disqualified(world.organizer, world.team(user), True, "Two accounts")
    email = user.email
    delete_account(user, PASSWORD)
    with pytest.raises(Denied, match="disqualified"):
        teams.found_team(world.sign(person(email.partition("@")[0])), world.challenge, "Innocent")


def test_links_must_be_web_addresses(world):
    user = world.captain()
    assert (
        teams.describe_team(user, world.challenge, code_url="example.org/code").code_url
        == "https://example.org/code"
    )
    with pytest.raises(Invalid):
        teams.describe_team(user, world.challenge, paper_url="javascript://example.org/%0Aalert(1)")


ACTIONS = ["submit"] * 4 + ["leave", "found", "join", "merge", "rename", "delete", "move", "twin"]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from(ACTIONS), st.integers(0, 2), st.integers(0, 2)),
        min_size=12,
        max_size=24,
    )
)
def test_nothing_a_participant_does_lets_them_see_more_scores_than_the_cap(world, steps):
    with transaction.atomic():
        world.phase(cap=3)
        people, seen = [world.captain() for _ in range(3)], [set(), set(), set()]
        mailboxes = [[one.email.partition("@")[0]] for one in people]
        for number, (action, who, whom) in enumerate(steps):
            user, other = people[who], people[whom]
            with contextlib.suppress(Denied):
                if action == "submit":
                    world.submit(user)
                if action in ("leave", "found", "join") and world.team(user):
                    teams.leave_team(user, world.challenge)
                if action == "join":
                    world.join(other, user)
                if action == "merge":
                    merge(world, other, user)
                if action == "rename":
                    teams.describe_team(user, world.challenge, name=f"Renamed {number}")
                if action == "move":
                    move(user, f"moved{number}@example.org")
                    mailboxes[who].append(f"moved{number}")
                if action == "delete":
                    delete_account(user, PASSWORD)
                if action in ("delete", "twin"):
                    mailbox = mailboxes[who][whom % len(mailboxes[who])]
                    people[who] = world.sign(person(f"{mailbox}+{number}"))
                if action in ("found", "delete", "twin"):
                    teams.found_team(people[who], world.challenge, f"Founded {number}")
            for one, scores in zip(people, seen, strict=True):
                if team := world.team(one):
                    scores |= set(team.submissions.values_list("pk", flat=True))
                    assert len(scores) <= world.used(one) <= 3
        assert len(world.entries()) <= len(people)
        transaction.set_rollback(True)


def test_a_last_member_takes_the_entries_along_so_one_person_holds_one_rank(world):
    user = world.captain("Sighs")
    for name in ("Second", "Third", "third"):
        world.submit(user)
        teams.leave_team(user, world.challenge)
        teams.found_team(user, world.challenge, name)
    assert [(entry["name"], entry["attempts"]) for entry in world.entries()] == [("third", 3)]


def test_entries_cannot_change_teams_between_the_deadline_and_the_results(world):
    host, guest = world.captain("Last"), world.captain("First")
    proof = world.submit(guest).proof
    world.phase(closes=timezone.now())
    with pytest.raises(Conflict, match="cannot change teams"):
        merge(world, host, guest)
    teams.leave_team(guest, world.challenge)
    with pytest.raises(Conflict, match="cannot change teams"):
        world.join(host, guest)
    world.entries()
    publish_results(world.organizer, world.phase())
    world.join(host, guest)
    page = " ".join(api().get(f"/verify/{proof}/").text.split())
    assert "<strong>First</strong> (now Last)" in page


def described(team):
    return team.method, team.paper_url, team.code_url


@pytest.mark.parametrize("counts", ["best", "last", "chosen"])
def test_founding_a_team_again_after_the_deadline_changes_nothing(world, counts):
    world.phase(counts=counts)
    user = world.captain("Sighs")
    before = teams.describe_team(user, world.challenge, None, "SVR", "a.org/paper", "a.org/code")
    worst, best, last = (world.submit(user, noise=noise) for noise in (3, 0, 1))
    if counts == "chosen":
        choose(user, worst)
    world.phase(closes=timezone.now())
    (entry,) = world.entries(phase="test")
    counting = {"best": best, "last": last, "chosen": worst}[counts]
    assert entry["score"] == api(user).get(f"/api/v1/submissions/{counting.pk}").json()["score"]
    for _ in range(2):
        teams.leave_team(user, world.challenge)
        assert described(teams.found_team(user, world.challenge, "Sighs")) == described(before)
        assert [one["score"] for one in world.entries(phase="test")] == [entry["score"]]


def test_a_team_without_entries_is_founded_again_with_its_method(world):
    user = world.captain()
    teams.describe_team(user, world.challenge, method="SVR")
    teams.leave_team(user, world.challenge)
    assert teams.found_team(user, world.challenge, "Again").method == "SVR"
    teams.describe_team(user, world.challenge, method="")
    teams.leave_team(user, world.challenge)
    assert teams.found_team(user, world.challenge, "Again").method == ""


@pytest.mark.parametrize("way", ["merge", "join"])
def test_a_choice_method_or_link_comes_along_unless_the_host_has_its_own(world, way):
    world.phase(counts="chosen")
    host, guest = world.captain(), world.captain()
    teams.describe_team(host, world.challenge, method="Ours")
    teams.describe_team(guest, world.challenge, method="Theirs", code_url="a.org/code")
    choose(host, ours := world.submit(host))
    choose(guest, world.submit(guest))
    choose(guest, theirs := world.submit(guest, track="type"))
    if way == "merge":
        merge(world, host, guest)
    else:
        teams.leave_team(guest, world.challenge)
        world.join(host, guest)
    team = world.team(guest)
    assert set(team.submissions.filter(chosen=True)) == {ours, theirs}
    assert described(team) == ("Ours", "", "https://a.org/code")


def test_no_team_gets_a_blank_name_or_the_twin_of_another(world):
    world.captain("Alpha")
    founder, renamer = api(world.sign()), api(world.captain("Beta"))
    for name, status in [("\u3164", 422), ("alpha\u2060", 409), ("\u0410lpha", 409)]:
        for send in (founder.post, renamer.patch):
            assert (
                send(f"{world.api}/team", {"name": name}, "application/json").status_code == status
            )
