import re

import pytest

from affectboard.challenges.models import Challenge
from affectboard.participation import licences
from affectboard.participation.organizers import add_organizer
from affectboard.participation.review import name_keys, review
from affectboard.personal_data import delete_account
from tests.support.open_pages import Tab
from tests.support.world import PASSWORD, browser, person


@pytest.fixture
def sign(world):
    Challenge.objects.update(licence_mode="approval")
    return lambda name, user=None: licences.sign(user or person(), world.challenge, 1, name, "Lab")


def statuses(world):
    return [one.status for one in licences.newest_signatures(world.challenge).order_by("pk")]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("José  García", "GARCIA, jose", True),
        ("Jian Wei Li", "Li Jianwei", True),
        ("Anna-Lena B Weiß", "B Anna Lena Weiss", True),
        ("Søren Łuk", "sorenluk", True),
        ("王 伟", "伟王", True),
        ("Li Yan", "Lin Ya", False),
        ("Ann Lee", "Ann Li", False),
    ],
)
def test_names_that_repeat(one, other, alike):
    assert bool(name_keys(one) & name_keys(other)) == alike


def test_marks_take_a_fixed_number_of_queries(world, sign, django_assert_num_queries):
    refused, gone = sign("A"), sign("B", person("gone"))
    for signature in (refused, gone):
        licences.decide(world.organizer, signature, "refused", "Unknown")
    delete_account(gone.user, PASSWORD)
    sign("Émile Roy", person("roy"))
    queue = [sign("C", refused.user), sign("D", person("gone+1")), sign("ROY emile"), sign("E")]
    with django_assert_num_queries(3):
        marks = [one.marks for one in review(world.challenge, queue)]
    assert marks == [
        ["Was refused before"],
        ["Was refused before", "Same mailbox as a deleted account (refused)"],
        ["Same name as roy@example.org (pending)"],
        [],
    ]


@pytest.mark.parametrize("page", ["console/", "console/people/"])
def test_one_button_approves_those_who_were_seen_unmarked_and_still_wait(world, sign, page):
    *_, refused = [sign(name) for name in ("A", "B", "Twin", "twin", "C")]
    console = browser(world.organizer)
    text = console.get(f"{world.page}/{page}").text
    ticked = re.findall(r'name="signature"\s+value="(\d+)"[^>]*\schecked', text)
    licences.decide(world.organizer, refused, "refused", "In the meantime")
    sign("Later")
    action = re.search(r'id="approve-ticked"[^>]*\saction="([^"]+)"', text)[1]
    reply = console.post(action, {"signature": ticked}, follow=True)
    assert statuses(world) == ["approved", "approved", "pending", "pending", "refused", "pending"]
    assert reply.redirect_chain[-1][0] == f"{world.page}/{page}"
    assert "2 signatures are approved" in reply.text and "1 signature was no longer" in reply.text


def test_the_mails_link_leads_through_sign_in_to_a_button(world, sign, mail_to):
    signature, client = sign("A"), browser()
    link = re.search(r"/c/\S+", mail_to(world.organizer.email))[0]
    credentials = {"login": world.organizer.email, "password": PASSWORD}
    page = client.post(client.get(link).url, credentials, follow=True).text
    assert statuses(world) == ["pending"]
    client.post(re.search(r'action="([^"]+/approve/[^"]*)"', page)[1], {"signature": signature.pk})
    assert statuses(world) == ["approved"]
    assert not re.search(r">\s*Approve\s*<", client.get(link).text)


def test_signers_wait_for_a_first_organizer_who_is_then_told(world, sign, mail_to):
    world.challenge.organizers.clear()
    assert "no organizer yet" in browser(sign("A").user).get(f"{world.page}/licence/").text
    add_organizer(None, world.challenge, "first@example.org")
    assert "wait for approval: 1" in mail_to("first@example.org")


def test_someone_who_must_sign_again_is_neither_counted_nor_approved(world, sign, mail_to):
    approved, pending, refused = sign("Ann"), sign("Bo"), sign("Cy")
    licences.decide(world.organizer, approved, "approved")
    licences.decide(world.organizer, refused, "refused", "Unknown")
    console, status = browser(world.organizer), f"{world.page}/console/"
    old_tab = Tab(console, status)
    licences.publish_licence(world.organizer, world.challenge, "New terms", sign_again=True)
    counts = console.get(status).context
    assert [counts[name] for name in ("admitted", "pending_count", "outdated")] == [0, 0, 2]
    assert "Approve" not in Tab(console, f"{status}people/").forms
    said = old_tab.after("Approve").text
    assert "must sign the new licence" in said and "is approved" not in said
    assert "approved" not in mail_to(pending.user.email)
    said = Tab(console, f"{status}people/").after("Approve after all").text
    assert "not admitted until they sign" in said
