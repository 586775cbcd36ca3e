"""Copying a challenge for next year."""

import zipfile
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from affectboard.accounts.models import User
from affectboard.challenges.models import Challenge
from affectboard.ending.copying import a_year_on
from affectboard.ending.deleting import delete_challenge
from affectboard.loading import editing
from affectboard.loading.restoring import restored_folder
from affectboard.participation import licences
from affectboard.publishing.results import publish_results
from affectboard.questions import asking
from affectboard.runtime import storage
from affectboard.website.editing import edit_page
from affectboard.website.pictures import add_picture
from tests.support.commands import command
from tests.support.corpora import redefine, small_bursts
from tests.support.pictures import png
from tests.support.websites import picture, with_website
from tests.support.world import browser, load_folder, work

BERLIN = ZoneInfo("Europe/Berlin")
PHASES = [
    {"slug": "validation", "split": "validation"},
    {"slug": "test", "opens": "2020-03-01 00:00:00 AoE", "closes": "2090-06-01 23:59:59 AoE"},
]


@pytest.fixture
def folder(tmp_path):
    dates = [{"title": "Workshop", "day": date(2090, 9, 1)}]
    return with_website(small_bursts(tmp_path / "challenge", phases=PHASES), dates=dates)


def test_a_copy_has_the_edits_and_later_dates_and_none_of_the_people(world):
    organizer, source = world.organizer, world.challenge
    editing.edit_challenge(organizer, source, team_size=3, **{f"track_{world.track().pk}": "Both"})
    world.phase(cap=7, freezes=datetime(2090, 3, 27, 12, tzinfo=BERLIN))
    editing.remove_phase(organizer, world.phase("validation"))
    editing.edit_phase(organizer, source, None, slug="late", title="Late", post_challenge=True)
    licences.publish_licence(organizer, source, "Newer terms.", sign_again=False)
    add_picture(organizer, source, SimpleUploadedFile("own.png", png()))
    edit_page(organizer, source, None, title="Prizes", text="![A cup](own.png)")
    user = world.captain()
    world.submit(user, data := world.file())
    asking.ask(user, source, "Why?", "So.", False)
    work()
    publish_results(organizer, world.phase())
    papers = {"paper_deadline": datetime(2090, 7, 1, tzinfo=UTC), "team_fields": ["Outside data"]}
    Challenge.objects.update(**papers, submission_fields=["Models"])
    source.phases.filter(slug="test").update(paper_rule="applied")

    client, address = browser(organizer), f"{world.page}/console/ending/copy/"
    sent = {"slug": "next", "title": "Next year", "dates": "move"}
    assert "Only staff" in client.post(address, sent).text and Challenge.objects.count() == 1
    User.objects.update(is_staff=True)
    assert "may be partly known" in client.post(address, sent, follow=True).text
    assert "is taken" in client.post(address, sent).text
    assert (
        "lower-case letters, digits, hyphens" in client.post(address, sent | {"slug": "A b"}).text
    )

    copy = Challenge.objects.get(slug="next")
    test, late = copy.phases.all()
    assert (copy.draft, copy.title, copy.team_size) == (True, "Next year", 3)
    assert copy.secret != source.secret and list(copy.organizers.all()) == [organizer]
    assert (test.cap, test.published_at, test.paper_rule, late.slug) == (
        7,
        None,
        "announced",
        "late",
    )
    assert {name: str(moment) for name, moment in test.dates_as_given().items()} == {
        "opens": "2021-03-01 00:00:00-12:00",
        "closes": "2091-06-01 23:59:59-12:00",  # as planned, though publishing cut it short
        "freezes": "2091-03-27 12:00:00+02:00",
    }
    assert copy.website.dates[0]["day"] == "2091-09-01" and copy.paper_deadline.year == 2091
    assert (copy.team_fields, copy.submission_fields) == (["Outside data"], ["Models"])
    assert [(one.number, one.text) for one in copy.licences.all()] == [(1, "Newer terms.")]
    assert copy.tracks.get(slug="two").title == "Both"
    assert not (copy.teams.exists() or copy.questions.exists() or test.submissions.exists())
    assert not licences.newest_signatures(copy).exists()
    with storage.stream(copy.labels.files.first().stored) as file:
        assert all(name.startswith("next/") for name in zipfile.ZipFile(file).namelist())

    Challenge.objects.update(draft=False, submission_fields=[])
    world.challenge, world.api = Challenge.objects.get(slug="next"), "/api/v1/challenges/next"
    world.submit(world.captain(), data)
    assert [entry["score"] for entry in world.entries()] == [world.true_score(data)]


def test_a_copy_outlives_its_source_and_takes_a_new_folders_dates(world):
    options = ["--title", "Next", "--organizer", "new@example.org", "--clear-dates"]
    said = command("copy_challenge", world.slug, "next", *options)
    assert "no opening date" in said and "Set your password" in said and "partly known" not in said
    assert "no deadline until you set one: “Test”." in said
    delete_challenge(None, world.challenge, world.slug)
    copy = Challenge.objects.get()
    assert copy.draft and copy.website.dates == []
    assert not any(phase.dates_as_given() for phase in copy.phases.all())
    client = browser(copy.organizers.get())
    assert picture(client, client.get("/c/next/pages/rules/").text, "A plot").data == png()
    with restored_folder(copy.labels) as restored:
        assert load_folder(restored)[1][0] == "Nothing changed."
        load_folder(redefine(restored, phases=PHASES))
    assert copy.phases.get(slug="test").closes.year == 2090

    copy.labels.folders.all().delete()
    with pytest.raises(CommandError, match="earlier release"):
        command("copy_challenge", "next", "third", *options)


def test_a_leap_day_moves_to_the_end_of_february():
    assert a_year_on(date(2028, 2, 29)) == date(2029, 2, 28)
