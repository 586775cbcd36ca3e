"""The fields that organizers ask of each submission."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from affectboard.submissions.models import Submission
from affectboard.web.answer_forms import field_name
from tests.support.forms import zipped
from tests.support.open_pages import Tab, strict_browser
from tests.support.papers import ask
from tests.support.world import api, browser, work

DATA, MODELS = field_name("Outside data"), field_name("Pretrained models")
BOTH = {"Outside data": "none", "Pretrained models": "WavLM"}


@pytest.fixture
def user(world):
    ask(world, submission_fields="Outside data\nPretrained models")
    return world.captain()


def test_the_api_refuses_for_free_until_every_field_is_answered(world, user):
    client, data = api(user), world.file()
    for answers, cause in {
        '{"outside DATA": "none"}': "--answer 'Pretrained models=none'",
        '{"Outside data": " ", "Pretrained models": "x"}': "ask for: “Outside data”.",
        '{"Outside": "none"}': "The fields are: “Outside data”, “Pretrained models”",
        '{"Outside data": 1}': "JSON object of texts",
    }.items():
        reply = world.post(client, data, answers=answers)
        assert reply.status_code == 422 and cause in reply.json()["detail"]
    assert world.used(user) == 0
    assert world.post(client, data, answers=json.dumps(BOTH)).json()["answers"] == BOTH
    assert world.post(client, data).status_code == 200
    on_validation = world.post(client, world.file(split="validation"), phase="validation")
    assert on_validation.json()["answers"] == {}


def test_the_pages_ask_on_confirming_and_offer_the_latest_answers(world, user):
    client = strict_browser(user)

    def checked():
        file = SimpleUploadedFile("run.csv", world.file())
        return Tab(client, f"{world.page}/tracks/two/submit/").after("Check the file", file=file)

    page = checked()
    button = next(name for name in page.forms if name.startswith("Submit"))
    page.path = page.forms[button][0]
    again = page.after(button, **{DATA: "none", MODELS: "\u200b"})
    assert "nothing was spent" in again.text and world.used(user) == 0
    again.after("Submit", **{MODELS: "WavLM"})
    assert Submission.objects.get().answers == BOTH

    archive = zipped({f"{track}.csv": world.file(track=track) for track in ("two", "high")})
    start = Tab(client, f"{world.page}/submit/")
    review = start.after(list(start.forms)[-1], file=SimpleUploadedFile("all.zip", archive))
    button, tracks = "Submit to the ticked tracks", ["two", "high"]
    assert "need the answers below" in review.after(button, tracks=tracks, **{DATA: ""}).text
    review.after(button, tracks=tracks)
    assert [one.answers for one in Submission.objects.all()] == [BOTH] * 3


def test_a_team_answers_afterwards_and_learns_nothing_of_which_entry_counts(world):
    world.phase(feedback="none")
    user = world.captain()
    mate = world.join(user)
    sent = [world.submit(user, noise=noise) for noise in (0.1, 0.9)]
    world.submit(user, phase="validation")
    work()
    ask(world, submission_fields="Outside data\nPretrained models")

    def owed():
        page = browser(user).get(f"{world.page}/team/").text
        return sorted(map(int, re.findall(r"(\d+)/#answers", page)))

    assert owed() == [one.pk for one in sent]
    path = sent[0].get_absolute_url()
    old = Tab(strict_browser(mate), path)
    Tab(strict_browser(user), path).after("Save the answers", **{DATA: "none", MODELS: "WavLM"})
    assert "Nothing was saved" in old.after("Save the answers", **{DATA: "A", MODELS: "B"}).text
    assert owed() == [sent[1].pk]

    ask(world, submission_fields="Other data")
    Tab(strict_browser(user), path).after("Save the answers", **{field_name("Other data"): "=C"})
    assert "<dd>WavLM</dd>" in browser(world.organizer).get(path).text
    exported = api(world.organizer).get(f"{world.api}/exports/submissions").text
    assert "answer: Other data,answer: Outside data" in exported and "'=C,none,WavLM" in exported
