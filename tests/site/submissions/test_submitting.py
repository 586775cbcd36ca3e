import io
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from threading import Semaphore

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from affectboard.participation import rulings
from affectboard.participation.ledger import Ledger
from affectboard.participation.models import Attempt
from affectboard.runtime.errors import CapReached, Conflict, Denied
from affectboard.submissions import intake, retrying
from affectboard.submissions.evaluation import evaluate
from affectboard.submissions.models import CheckedFile, Evaluation, Score, Submission
from tests.support.forms import COMMON
from tests.support.world import World, api, browser, hours, person, work


@pytest.mark.parametrize("track", ["high", "type"])
def test_the_api_scores_a_file_as_the_library_does(world, track, mail_to):
    client, data = api(user := world.captain()), world.file(track=track)
    created = world.post(client, data, track, description="First try")
    assert (created.status_code, created.json()["status"], created.json()["attempts_left"]) == (
        201,
        "queued",
        4,
    )
    work()
    scored = client.get(f"/api/v1/submissions/{created.json()['id']}").json()
    offline = world.source.track(track).score(data, "test")
    assert (scored["status"], scored["score"], scored["description"]) == (
        "scored",
        round(offline.score, 4),
        "First try",
    )
    assert scored["interval"] == [round(end, 2) for end in offline.interval]
    in_full = api(world.organizer).get(f"/api/v1/submissions/{scored['id']}").json()
    assert list(in_full["scores"][0]["targets"]) == list(offline.targets)
    assert f"{offline.score:.4f}" in mail_to(user.email)


def test_statuses_of_refusals_and_that_they_cost_nothing(world):
    client, data = api(user := world.captain()), world.file()
    assert world.post(api(), data).status_code == 401
    assert world.post(api(person()), data).status_code == 403
    assert world.post(api(world.sign()), data).status_code == 403
    assert (
        world.post(client, data, "nope").status_code
        == world.post(client, data, phase="nope").status_code
        == 404
    )
    assert world.post(client, b"0" * 64_000_001).status_code == 413
    assert (
        client.post(
            f"{world.api}/tracks/two/submissions", {}, CONTENT_LENGTH="999000000"
        ).status_code
        == 413
    )
    assert world.post(client, b"").status_code == 422
    refused = world.post(client, data.replace(b"Valence", b"Pleasure"))
    assert (refused.status_code, refused.json()["problems"][0]["code"]) == (422, "missing_column")
    assert world.post(client, data, route="checks").json()["attempts_left"] == 5
    assert (world.used(user), Submission.objects.count()) == (0, 0)


def test_five_attempts_on_each_track_and_a_repeat_is_free(world):
    client, files = api(user := world.captain()), [world.file() for _ in range(6)]
    replies = [world.post(client, data) for data in files]
    assert [reply.status_code for reply in replies] == [201] * 5 + [409]
    repeat = world.post(
        api(world.join(user)), COMMON["semicolons and decimal commas"](files[1].decode())
    )
    assert (repeat.status_code, repeat.json()["id"], world.used(user)) == (
        200,
        replies[1].json()["id"],
        5,
    )
    assert world.post(client, world.file(track="type"), "type").status_code == 201
    assert world.post(api(world.captain()), files[1]).status_code == 201


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("scope", ["track", "challenge"])
def test_forty_files_at_once_leave_five_attempts(folder, scope, monkeypatch):

    # As if each came through a process of its own.
    monkeypatch.setattr(intake, "_turn", Semaphore(40))
    world = World(folder)
    world.phase(cap_scope=scope)
    members = [captain := world.captain(), world.join(captain)]
    tracks = ["two", "high" if scope == "challenge" else "two"] * 20
    uploads = [
        (api(members[n % 2]), world.file(track=track), track) for n, track in enumerate(tracks)
    ]

    def send(upload):
        try:
            return world.post(*upload).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(40) as pool:
        assert sorted(pool.map(send, uploads)) == [201] * 5 + [409] * 35
        assert Attempt.objects.count() == Submission.objects.count() == 5
        same = (api(world.captain()), world.file(), "two")
        assert sorted(pool.map(send, [same] * 10)) == [200] * 9 + [201]


def test_the_database_itself_stops_two_spends_that_read_the_same_balance(world):
    team, other = world.team(world.captain()), world.captain()
    (first, second), ledgers = [world.submit(other) for _ in range(2)], [Ledger(team), Ledger(team)]
    ledgers[0].spend(world.phase(), world.track(), first.pk, timezone.now())
    with pytest.raises(IntegrityError), transaction.atomic():
        ledgers[1].spend(world.phase(), world.track(), second.pk, timezone.now())


def test_the_end_of_the_upload_decides_a_deadline(world):
    user, closes = world.captain(), hours(-1)
    world.phase(opens=hours(-5), closes=closes)
    on_time = world.submit(user, data := world.file(), at=closes)
    for late in (closes + timedelta(microseconds=1), hours(-6)):
        with pytest.raises(Denied, match=r"closed at|opens at"):
            world.submit(user, at=late)
    assert world.post(api(user), world.file(), phase="test").status_code == 403
    assert world.submit(user, data) == on_time


def test_the_phase_defaults_to_the_one_that_is_open(world):
    client = api(world.captain())
    assert world.post(client, world.file()).json()["phase"] == "test"
    world.phase(opens=hours(1))
    assert world.post(client, world.file(split="validation")).json()["phase"] == "validation"
    early = world.post(client, world.file())
    assert (early.status_code, "opens at" in early.json()["detail"]) == (403, True)


def test_a_daily_cap_resets_at_midnight_utc(world):
    user = world.captain()
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    world.phase(daily_cap=1)
    world.submit(user, at=midnight - timedelta(seconds=1))
    world.submit(user, at=midnight)
    with pytest.raises(CapReached, match="today"):
        world.submit(user, at=midnight + timedelta(hours=23))


def test_rulings_apply_to_one_team_and_stand_in_its_ledger(world, mail_to):
    user, rival, phase = world.captain(), world.captain(), world.phase(cap=1, closes=hours(-1))
    rulings.extend_deadline(world.organizer, world.team(user), phase, hours(9000), "A slip")
    rulings.extend_deadline(world.organizer, world.team(user), phase, hours(1), "A power cut")
    assert Ledger(world.team(user)).deadline(phase) < hours(2)
    rulings.grant_attempts(
        world.organizer, world.team(user), phase, world.track(), 1, "Our template was wrong"
    )
    assert [world.post(api(user), world.file()).status_code for _ in range(3)] == [201, 201, 409]
    assert [
        world.post(api(user), world.file(track="type"), "type").status_code for _ in range(2)
    ] == [201, 409]
    assert world.post(api(rival), world.file(), phase="test").status_code == 403
    rulings.set_disqualified(world.organizer, world.team(user), True, "Labelled by ear")
    assert world.post(api(user), world.file(track="high"), "high").status_code == 403
    assert world.entries() == []
    views = [
        browser(user).get(f"{world.page}/team/"),
        browser(world.organizer).get(f"{world.page}/console/teams/{world.team(user).pk}/"),
    ]
    for text in (*(view.text for view in views), mail_to(user.email)):
        assert all(
            reason in text
            for reason in ("A power cut", "Our template was wrong", "Labelled by ear")
        )


def test_scoring_twice_changes_nothing(world):
    submission = world.submit(world.captain())
    work()
    evaluation = submission.evaluations.get()
    Evaluation.objects.update(due_at=timezone.now())
    evaluate(evaluation.pk)
    assert (Score.objects.count(), submission.evaluations.get().finished_at) == (
        1,
        evaluation.finished_at,
    )


def test_our_fault_gives_the_attempt_back_and_the_file_can_be_scored_later_as_on_time(
    world, mail_to
):
    user, data = world.captain(), world.file()
    broken, sound = world.submit(user, data), world.submit(world.captain())
    path = Path(default_storage.path(broken.stored))
    path.unlink()
    work()
    assert [
        api(world.organizer).get(f"/api/v1/submissions/{s.pk}").json()["status"]
        for s in (broken, sound)
    ] == [
        "failed",
        "scored",
    ]
    assert world.used(user) == 0
    assert "could not be scored" in mail_to(world.organizer.email)
    assert "FileNotFoundError" in browser(world.organizer).get(broken.get_absolute_url()).text
    assert "FileNotFoundError" not in browser(user).get(broken.get_absolute_url()).text + mail_to(
        user.email
    )

    path.write_bytes(data)
    world.phase(closes=timezone.now())
    assert api(user).post(f"/api/v1/submissions/{broken.pk}/retry").status_code == 200
    assert world.true_score(data) in [entry["score"] for entry in world.entries(phase="test")]
    assert world.used(user) == 1


def test_a_file_that_keeps_killing_the_worker_fails_and_is_retried_only_within_the_cap(world):
    user = world.captain()
    world.phase(cap=1)
    poison = world.submit(user)
    for _ in range(4):
        assert Evaluation.claim(poison.evaluations.get().pk)
        assert Evaluation.claim(poison.evaluations.get().pk) is None
        Evaluation.objects.update(due_at=timezone.now())  # the lease lapses
    work()
    second = world.submit(user)
    with pytest.raises(CapReached):
        retrying.retry(user, poison)
    with pytest.raises(Conflict):
        retrying.retry(user, second)


def test_storage_that_refuses_writes_spends_nothing(world, settings, tmp_path):
    client = api(user := world.captain())
    world.post(client, world.file(), route="checks")
    (tmp_path / "blocked").write_text("a file where the folder should be")
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "blocked"}}
    }
    assert (world.post(client, world.file()).status_code, world.used(user)) == (503, 0)


def test_the_page_checks_for_free_warns_and_asks_first(world):
    client, url = browser(user := world.captain()), f"{world.page}/tracks/two/submit/"

    def upload(data):
        file = io.BytesIO(data)
        file.name = "<b>run.csv"
        return client.post(url, {"file": file, "description": "=Ours"})

    refused = upload(world.file()[:200])
    assert (refused.status_code, "ids are missing" in refused.text, "<b>run" in refused.text) == (
        422,
        True,
        False,
    )
    asked = upload(re.sub(rb"(?m),[\d.]+$", b",0.5", world.file()))
    assert "one constant value: Arousal" in asked.text
    assert ("spend attempt 1 of 5" in asked.text, world.used(user)) == (True, 0)
    confirm = re.search(r'action="([^"]*/checked/\d+/)"', asked.text)[1]
    assert (
        client.post(confirm).url
        == client.post(confirm).url
        == Submission.objects.get().get_absolute_url()
    )
    assert "4 of 5 attempts left" in client.get(url).text


@pytest.mark.parametrize(("minutes_ago", "status"), [(2, 302), (11, 403)])
def test_a_file_checked_just_before_the_deadline_can_still_be_confirmed(world, minutes_ago, status):
    client = browser(world.captain())
    client.post(
        f"{world.page}/tracks/two/submit/", {"file": SimpleUploadedFile("run.csv", world.file())}
    )
    CheckedFile.objects.update(created_at=hours(-minutes_ago / 60))
    world.phase(closes=hours(-1 / 60))
    assert (
        client.post(f"{world.page}/checked/{CheckedFile.objects.get().pk}/").status_code == status
    )


def test_free_checks_are_rate_limited(world):
    client = api(world.captain())
    # A new minute may begin.
    statuses = [world.post(client, b"x", route="checks").status_code for _ in range(241)]
    assert (statuses[:120], 429 in statuses) == ([422] * 120, True)
