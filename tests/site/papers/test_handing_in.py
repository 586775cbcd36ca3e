import csv
import io
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from affectboard.accounts.tokens import issue_token
from affectboard.papers.handing_in import paper_of
from affectboard.papers.models import Paper
from affectboard.participation import invitations, teams
from affectboard.runtime.errors import Denied
from affectboard.web.answer_forms import field_name
from tests.support.forms import zipped
from tests.support.open_pages import Tab, strict_browser
from tests.support.papers import ask, hand_in, pdf
from tests.support.running import bearer
from tests.support.world import api, browser, hours

AUTHORS = field_name("Authors")


def upload(data=None):
    return SimpleUploadedFile("paper.pdf", pdf() if data is None else data)


def paper_page(world, user):
    return Tab(strict_browser(user), f"{world.page}/paper/")


def test_an_organizer_sets_the_call_in_a_zone_and_old_tabs_undo_nothing(world):
    one, two, three = (
        Tab(strict_browser(world.organizer), f"{world.page}/console/papers/") for _ in range(3)
    )
    assert "Set a paper deadline" in one.after("Save", limited_phases="test").text
    assert "stands twice" in one.after("Save", submission_fields="Data\r\n data").text
    when = {"paper_deadline_0": "2099-03-01T23:59:59", "paper_deadline_1": "AoE"}
    saved = one.after("Save", team_fields="Authors\r\n\r\nFunding", **when)
    assert when.items() <= saved.forms["Save"][1].items()
    two.after("Save", submission_fields="Outside data")
    assert "Nothing was saved" in three.after("Save", team_fields="Other").text

    shown = api().get(world.api).json()
    assert datetime.fromisoformat(shown["paper_deadline"]) == datetime(
        2099, 3, 2, 11, 59, 59, tzinfo=UTC
    )
    assert shown["team_fields"] == ["Authors", "Funding"]
    assert shown["submission_fields"] == ["Outside data"]
    assert "Papers are due" in browser().get(f"{world.page}/").text
    assert "DTSTART:20990302T115959Z" in browser().get(f"{world.page}/dates.ics").text
    world.reload()
    assert api().get(world.api).json()["team_fields"] == ["Authors", "Funding"]


def test_a_team_hands_in_replaces_and_corrects_its_paper(world, mail_to):
    ask(world, paper_deadline=hours(1), team_fields="Authors")
    captain = world.captain()
    mate = world.join(captain)

    def reminded():
        pages = (browser(mate).get(f"{world.page}/{one}") for one in ("", "team/", "submissions/"))
        return {"still owes its paper" in page.text for page in pages}

    assert reminded() == {True}
    blank = paper_page(world, mate)
    typed = {"title": "First", AUTHORS: "A and B"}
    paper_page(world, captain).after("Hand in the paper", file=upload(), **typed)
    assert reminded() == {False}
    assert "handed in “First”" in mail_to(mate.email)
    rival = blank.after("Hand in the paper", file=upload(pdf("2")), **typed | {"title": "Mine"})
    assert "Nothing was saved" in rival.text

    one, two = paper_page(world, captain), paper_page(world, mate)
    one.after("Save", title="Second")
    two.after("Save", file=upload(pdf("new")))
    paper = paper_of(world.team(captain))
    assert (paper.title, paper.answers) == ("Second", {"Authors": "A and B"})
    assert browser(captain).get(paper.get_absolute_url()).getvalue() == pdf("new")

    old = paper_page(world, captain)
    ask(world, team_fields="Writers")
    assert "still lacks:</strong> Writers" in browser(mate).get(f"{world.page}/team/").text
    old.after("Save", title="Third").after("Save", **{field_name("Writers"): "C"})
    paper.refresh_from_db()
    assert (paper.title, paper.answers) == ("Third", {"Authors": "A and B", "Writers": "C"})


def test_what_is_no_whole_pdf_gets_its_cause(world):
    ask(world, paper_deadline=hours(1))
    page = paper_page(world, world.captain())
    for data, cause in {
        b"": "is empty",
        zipped({"paper.pdf": pdf()}): "Word file or an archive",
        rb"\documentclass{article}": "not a PDF",
        pdf()[:-7]: "cut short",
    }.items():
        assert cause in page.after("Hand in the paper", file=upload(data), title="Kept").text
    assert not Paper.objects.exists()


def test_the_end_of_the_upload_decides_and_a_repeat_is_never_late(world):
    ask(world, paper_deadline=hours(1))
    user = world.captain()
    open_tab = paper_page(world, world.captain())
    ask(world, paper_deadline=(deadline := hours(-1)))
    first = hand_in(world, user, at=deadline)
    assert hand_in(world, user) == first
    with pytest.raises(Denied, match="Papers were due"):
        hand_in(world, user, "Another")
    late = open_tab.after("Hand in the paper", file=upload(), title="Late")
    assert "Nothing was changed" in late.text
    assert list(Paper.objects.all()) == [first]


def test_an_old_tab_hands_in_nothing_for_another_team(world):
    ask(world, paper_deadline=hours(1))
    user = world.captain()
    page = paper_page(world, user)
    teams.leave_team(user, world.challenge)
    world.join(world.captain(), user)
    assert "You have joined" in page.after("Hand in the paper", file=upload(), title="T").text
    assert not Paper.objects.exists()


def test_papers_follow_merges_and_the_hosts_own_counts(world):
    ask(world, paper_deadline=hours(1))
    host, first, second = (world.captain() for _ in range(3))
    for guest, title in ((first, "First"), (second, "Second")):
        hand_in(world, guest, title)
        offer = invitations.offer_merge(host, world.challenge, world.team(guest).name)
        invitations.accept_merge(guest, world.challenge, offer.pk)
        assert paper_of(world.team(host)).title == "First"
    assert world.team(host).papers.count() == 2


def test_the_api_hands_in_and_says_what_is_owed(world):
    client, path = api(world.captain()), f"{world.api}/paper"
    assert "asks for no papers" in client.post(path, {"file": upload(), "title": "T"}).text
    ask(world, paper_deadline=hours(1), team_fields="Authors")
    assert client.get(path).json()["unanswered_fields"] == ["Authors"]
    assert client.post(path, {"file": upload(), "title": "T"}).json()["code"] == "unanswered"
    client.post(path, {"file": upload(), "title": "T", "answers": '{"authors": "A"}'})
    paper = client.post(path, {"title": "U"}).json()["paper"]
    assert (paper["title"], paper["answers"]) == ("U", {"Authors": "A"})
    assert client.get(f"/api/v1/papers/{paper['id']}/file").getvalue() == pdf()


def test_the_console_lists_and_packs_papers_in_a_fixed_number_of_queries(world):
    ask(world, paper_deadline=hours(1), team_fields="items")
    client, path = browser(world.organizer), f"{world.page}/console/papers"
    world.captain("Idle")

    def queries_with(name):
        user = world.captain(name)
        hand_in(world, user, f"={name}", {"items": "+1"})
        member = browser(user)
        with CaptureQueriesContext(connection) as queries:
            assert "<dd>+1</dd>" in client.get(f"{path}/").text
            member.get(f"{world.page}/paper/")
        return len(queries)

    assert queries_with("Ash") == queries_with("../Oak")
    missing = client.get(f"{path}/?show=missing").text
    assert "Idle" in missing and "Oak" not in missing and "2 of 3" in missing
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{path}.zip").getvalue()))
    files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    rows = list(csv.DictReader(files["papers.csv"].decode("utf-8-sig").splitlines()))
    assert [(row["title"], row["answer: items"]) for row in rows] == [
        ("", ""),
        ("'=Ash", "'+1"),
        ("'=../Oak", "'+1"),
    ]
    assert rows[2]["file"].endswith("-oak.pdf") and files[rows[2]["file"]] == pdf("=../Oak")


def test_an_old_tab_of_someone_without_a_team_says_that_nothing_was_taken(world):
    ask(world, paper_deadline=hours(1))
    mate = world.join(world.captain())
    page = paper_page(world, mate)
    teams.leave_team(mate, world.challenge)
    assert "was not taken" in page.after("Hand in the paper", file=upload(), title="Ours").text


def test_answers_stand_in_the_order_of_their_fields(world):
    ask(world, paper_deadline=hours(1), team_fields="Who\nOutside data")
    hand_in(world, world.captain(), answers={"Who": "We", "Outside data": "None"})
    ask(world, team_fields="Outside data\nWho")
    shown = browser(world.organizer).get(f"{world.page}/console/papers/").text
    assert shown.index("<dt>Outside data") < shown.index("<dt>Who")


def test_a_token_for_one_challenge_fetches_only_that_challenges_paper(world):
    ask(world, paper_deadline=hours(1))
    hand_in(world, captain := world.captain())
    path = f"/api/v1/papers/{Paper.objects.get().pk}/file"
    for scope, status in ((world.slug, 200), ("another", 403)):
        headers = bearer(issue_token(captain, "enrolled", scope))
        assert api().get(path, headers=headers).status_code == status
