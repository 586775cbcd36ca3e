"""One archive for several tracks: on the page, in the API and from the client."""

import json
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Semaphore

import httpx
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from affectboard.participation.ledger import Ledger
from affectboard.participation.models import Attempt
from affectboard.submissions import intake
from affectboard.submissions.models import CheckedFile, Submission
from affectboard_client import cli, site
from tests.support.forms import zipped
from tests.support.languages import archive, csv, files, write_languages
from tests.support.world import World, api, browser, hours, work

TRACKS = ["a-deu", "a-esp", "a-rus"]
ONE_FAULTY = zipped(files() | {"track_a/pred_esp.csv": csv("esp")[:-20], "extra.csv": "a,b\n1,2"})


@pytest.fixture
def folder(tmp_path):
    return write_languages(tmp_path / "challenge")


def send(world, client, data, route="submissions", **fields):
    file = SimpleUploadedFile("run.zip", data)
    return client.post(f"{world.api}/archives/{route}", {"file": file, **fields})


def upload(world, client, data, page="submit/"):
    file = SimpleUploadedFile("run.zip", data)
    return client.post(f"{world.page}/{page}", {"file": file}, follow=True)


def review_url(world):
    return f"{world.page}/submit/{CheckedFile.objects.latest('pk').pk}/"


def test_each_track_is_scored_on_its_own_file_and_a_repeat_is_free(world):
    client = api(world.captain())
    first = send(world, client, archive())
    assert first.status_code == 201
    work()
    again = send(world, client, archive())
    assert again.status_code == 200
    assert {one["track"]: one["score"] for one in again.json()["submissions"]} == {
        track: world.true_score(csv(track[2:]), track) for track in TRACKS
    }
    one_new = zipped(files() | {"track_a/pred_rus.csv": csv("rus", seed=1)})
    checked = send(world, client, one_new, "checks").json()["tracks"]
    assert [(one["cost"], one["attempts_left"]) for one in checked] == [(0, 4), (0, 4), (1, 4)]
    assert send(world, client, one_new).status_code == 201
    assert Attempt.objects.count() == 4


def test_an_archive_may_be_as_large_as_any_upload(world):
    large = zipped(files() | {"weights.bin": Random(0).randbytes(3_000_000)})
    user = world.captain()
    assert send(world, api(user), large, "checks").status_code == 200
    assert upload(world, browser(user), large).redirect_chain == [(review_url(world), 302)]
    assert send(world, api(user), large).status_code == 201


def test_a_faulty_or_stray_file_stops_all_unless_the_tracks_are_named(world):
    client = api(world.captain())
    refused = send(world, client, ONE_FAULTY)
    assert refused.status_code == 422
    assert "Emotions, Spanish: " in refused.text and "extra.csv is not used" in refused.text
    for tracks in ("a-deu,a-esp", "a-deu,b-deu"):
        assert send(world, client, ONE_FAULTY, tracks=tracks).status_code == 422
    assert not Submission.objects.exists()
    assert send(world, client, ONE_FAULTY, tracks="a-deu, a-rus").json()["total"] == 2


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ({"cap": 1}, "Emotions, Russian: Your team has used all 1"),
        ({"daily_cap": 1}, "Emotions, Russian: Your team has reached today's cap"),
        ({"cap": 3, "cap_scope": "challenge"}, "cost 3 attempts, and your team has 2 left for"),
        ({"daily_cap": 3, "cap_scope": "challenge"}, "has 2 left today"),
    ],
)
def test_too_few_attempts_spend_none(world, rules, said):
    world.phase(**rules)
    client = api(user := world.captain())
    world.submit(user, csv("rus", seed=9), "a-rus")
    refused = send(world, client, archive())
    assert refused.status_code == 409 and said in refused.json()["detail"]
    checked = send(world, client, archive(), "checks").json()
    assert (checked["obstacle"] or checked["tracks"][2]["obstacle"]) in refused.json()["detail"]
    assert Attempt.objects.count() == 1
    assert send(world, client, archive(), tracks="a-deu,a-esp").status_code == 201


def test_a_fault_at_the_last_track_leaves_no_record_and_no_file(world, monkeypatch):
    spend = Ledger.spend

    def failing(ledger, phase, track, *rest):
        if track.slug == "a-rus":
            raise RuntimeError("planted")
        spend(ledger, phase, track, *rest)

    def stored():
        place = f"submissions/{world.slug}"
        return set(default_storage.listdir(place)[1]) if default_storage.exists(place) else set()

    before = stored()
    monkeypatch.setattr(Ledger, "spend", failing)
    with pytest.raises(RuntimeError, match="planted"):
        send(world, api(world.captain()), archive())
    assert (Submission.objects.count(), Attempt.objects.count(), stored()) == (0, 0, before)


def test_racing_archives_never_overspend(transactional_db, folder, monkeypatch):
    monkeypatch.setattr(intake, "_turn", Semaphore(6))  # as if each had a process of its own
    world = World(folder)
    world.phase(cap=7, cap_scope="challenge")

    def status(client, data):
        try:
            return send(world, client, data).status_code
        finally:
            connection.close()

    user, other = world.captain(), world.captain()
    with ThreadPoolExecutor(6) as pool:
        different = pool.map(status, [api(user) for _ in range(6)], map(archive, range(6)))
        assert sorted(different) == [201] * 2 + [409] * 4
        same = pool.map(status, [api(other) for _ in range(4)], [archive()] * 4)
        assert sorted(same) == [200] * 3 + [201]
    assert Attempt.objects.count() == Submission.objects.count() == 9


def test_the_page_shows_each_track_and_submits_the_ticked_ones_once(world):
    client = browser(user := world.captain())
    page = upload(world, client, ONE_FAULTY).text
    assert page.count('name="tracks"') == page.count("Costs 1 attempt") == 2
    assert "It will not be submitted" in page and "extra.csv" in page
    url = review_url(world)
    assert browser(world.join(user)).post(url, {"tracks": "a-deu"}).status_code == 404
    assert "Choose at least one track" in client.post(url).text
    assert "Nothing was submitted" in client.post(url, {"tracks": TRACKS}).text
    assert not Submission.objects.exists()
    client.post(url, {"tracks": "a-rus"})
    work()
    again = client.post(url, {"tracks": "a-rus"}, follow=True).text
    assert "no further attempt" in again
    assert f"{world.true_score(csv('rus'), 'a-rus'):.4f}" in again
    assert [one.track.slug for one in Attempt.objects.all()] == ["a-rus"]


@pytest.mark.parametrize(("minutes_ago", "sent"), [(5, 3), (15, 0), (0.5, 0)])
def test_an_archive_from_just_before_the_deadline_can_be_confirmed(world, minutes_ago, sent):
    upload(world, client := browser(world.captain()), archive())
    world.phase(closes=hours(-1 / 60))
    CheckedFile.objects.update(created_at=hours(-minutes_ago / 60))
    client.post(review_url(world), {"tracks": TRACKS})
    assert Submission.objects.count() == sent


@pytest.mark.parametrize(("task", "status"), [("a", 200), ("b", 422)])
def test_a_tracks_own_page_offers_the_other_tracks(world, task, status):
    client = browser(world.captain())
    page = upload(world, client, archive(task=task), "tracks/a-deu/submit/")
    assert page.status_code == status
    assert "holds files for other tracks" in page.text and review_url(world) in page.text
    client.post(review_url(world), {"tracks": [f"{task}-deu", f"{task}-esp"]})
    assert Submission.objects.count() == 2


def test_phases_with_some_tracks(db, tmp_path):
    phases = [{"slug": "one", "tracks": ["a-deu", "a-esp"]}, {"slug": "two", "tracks": ["b-*"]}]
    world = World(write_languages(tmp_path / "c", phases=phases))
    client, pages = api(user := world.captain()), browser(user)
    checked = send(world, client, archive(), "checks").json()
    assert [one["track"] for one in checked["tracks"]] == TRACKS[:2]
    assert "not in the phase “One”" in checked["unused"][0]["reason"]
    sent = send(world, client, archive(task="b")).json()["submissions"]
    assert [one["phase"] for one in sent] == ["two"] * 3
    assert client.get(f"{world.api}/tracks/b-deu/leaderboard").json()["phase"] == "two"

    front = pages.get(f"{world.page}/").text
    assert "in no phase yet" in front and "tracks/a-rus/" not in front
    assert "tracks/b-deu/submit/" in front
    assert "tracks/b-deu" not in pages.get(f"{world.page}/submissions/?phase=one").text
    assert "No phase has the track" in pages.get(f"{world.page}/tracks/a-rus/submit/").text
    assert (
        "does not have the track" in pages.get(f"{world.page}/tracks/b-deu/submit/?phase=one").text
    )


def test_the_client(world, tmp_path, monkeypatch, capsys):
    client = api(world.captain())

    def relay(_, request):
        kind = request.headers.get("Content-Type", "")
        reply = client.generic(request.method, request.url.path, request.read(), kind)
        work()
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=reply.content)

    def submit(*words, code=0):
        assert cli.run(["submit", world.slug, *map(str, words)]) == code
        return capsys.readouterr()

    monkeypatch.setattr(site.httpx.HTTPTransport, "handle_request", relay)
    monkeypatch.setenv("AFFECTBOARD_URL", "http://testserver")
    monkeypatch.setenv("AFFECTBOARD_TOKEN", "relayed")
    (path := tmp_path / "run.zip").write_bytes(ONE_FAULTY)
    assert "use --tracks a-deu,a-rus" in submit(path, code=1).err
    assert not Submission.objects.exists()
    assert "holds files for a-esp, a-rus" in submit("a-deu", path).err
    said = submit(path, "--tracks", "a-deu,a-rus").err
    assert "costs nothing" in said and "costs 1 attempt of 5 left" in said
    path.write_bytes(archive())
    scores = [one["score"] for one in json.loads(submit(path, "--json").out)]
    assert scores == [world.true_score(csv(track[2:]), track) for track in TRACKS]
    assert Attempt.objects.count() == 3
