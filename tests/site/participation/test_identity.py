"""One mailbox is one person."""

import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge
from affectboard.participation import licences, rulings, teams
from affectboard.participation.mailboxes import mailbox_of
from affectboard.personal_data import delete_account
from affectboard.runtime.errors import Conflict, Denied
from tests.support.corpora import small_bursts
from tests.support.world import PASSWORD, World, api, browser, move, person


def admission_of(world, user):
    return licences.admission_of(user, world.challenge)


def lead(world, user):
    teams.found_team(world.sign(user), world.challenge, f"Team of {user.pk}")
    return user


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Some+1@Example.org", "some+2+3@example.org", True),
        ("s.o.me+x@googlemail.com", "some@gmail.com", True),
        ('"some"@example.org', "some@\uff45xample.org", True),
        ("so.me@example.org", "some@example.org", False),
        ("+a@example.org", "+b@example.org", False),
        ("some@example.org", "some@example.com", False),
    ],
)
def test_spellings_of_a_mailbox(one, other, same):
    assert (mailbox_of(one) == mailbox_of(other)) == same


@pytest.mark.parametrize("mode", Challenge.LicenceMode.values)
def test_a_second_account_cannot_sign_and_is_told_why(world, mode):
    Challenge.objects.update(licence_mode=mode)
    replies = [
        api(user).post(
            f"{world.api}/signature",
            {"version": 1, "name": "A", "affiliation": "B"}
            | {"document": SimpleUploadedFile("a.pdf", b"%PDF-")},
        )
        for user in (person("some+1", "gmail.com"), person("so.me+2", "googlemail.com"))
    ]
    assert [reply.status_code for reply in replies] == [200, 409]
    assert "under the account some+1@gmail.com" in replies[1].json()["detail"]


def test_former_addresses_keep_the_attempts_and_the_rank(world):
    user = lead(world, person("first"))
    world.submit(user)
    move(user, "second@example.org")
    with pytest.raises(Conflict, match="under another account"):
        world.sign(again := person("first+x"))
    delete_account(user, PASSWORD)
    move(again, "third@example.org")
    delete_account(again, PASSWORD)
    assert (world.used(lead(world, person("third"))), len(world.entries())) == (1, 1)


def test_no_spelling_escapes_a_revocation_or_a_disqualification(world):
    revoked, disqualified = world.sign(person("revoked")), lead(world, person("out"))
    licences.decide(
        world.organizer, admission_of(world, revoked).signature, "revoked", "Shared data"
    )
    rulings.set_disqualified(world.organizer, world.team(disqualified), True, "Probing")
    for user in (revoked, disqualified):
        move(user, f"elsewhere{user.pk}@example.org")
        delete_account(user, PASSWORD)
    assert admission_of(world, world.sign(person("revoked+1"))).state == "pending"
    with pytest.raises(Denied, match="disqualified"):
        lead(world, person("out+1"))


def test_accounts_that_turn_out_to_share_a_mailbox_hold_one_place_in_teams(world):
    first, second = lead(world, person("first")), world.sign()
    move(second, "first+2@example.org")
    with pytest.raises(Conflict, match="under another account"):
        teams.found_team(second, world.challenge, "Second")
    assert world.team(world.join(first, second)) == world.team(first)


def test_an_organizers_word_ties_accounts_together_in_their_own_challenge_only(world, tmp_path):
    other = World(small_bursts(tmp_path / "other", slug="other"))
    address = "owner+1@example.org"
    Client().post("/accounts/signup/", {"name": "A", "email": address, "password1": PASSWORD})
    browser(other.organizer).post(
        f"{other.page}/console/people/verify/", {"email": address, "override": ""}
    )
    move(other.sign(User.objects.get(email=address)), "stranger+1@example.org")
    world.sign(person("stranger"))
    owner = world.sign(person("owner"))
    assert admission_of(world, owner).admitted
    with pytest.raises(Conflict, match="One mailbox"):
        other.sign(owner)


def test_a_digest_stored_by_the_first_release_is_recognised(world):
    user = lead(world, person("old+1"))
    world.submit(user)
    delete_account(user, PASSWORD)
    stored = hashlib.sha256(f"{world.challenge.secret}/old+1@example.org".encode()).hexdigest()
    user.mailboxes.update(digest=stored)
    move(again := person("old+1"), "new@example.org")
    assert world.used(lead(world, again)) == 1
