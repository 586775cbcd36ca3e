"""Who may send which zip when, and in which order runs start. Nothing runs here."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from affectboard.backups.named_files import named_by
from affectboard.celery import CODE
from affectboard.challenges.exposure import exposure
from affectboard.ending.deleting import delete_challenge
from affectboard.participation import invitations
from affectboard.participation.teams import found_team
from affectboard.personal_data import delete_account
from affectboard.programs import sending, turns, zips
from affectboard.programs.models import Code, Run
from affectboard.programs.outcomes import coarse_seconds, stop_run
from affectboard.publishing.results import publish_results
from affectboard.runtime import storage
from affectboard.runtime.errors import CapReached, Conflict, Denied, Invalid, TooFast, TooLarge
from affectboard.runtime.rates import Rate
from affectboard.runtime.sweeps import sweep, tidy
from tests.support.code_zips import code_bursts, zip_of
from tests.support.forms import zipped
from tests.support.programs import named, send, upload
from tests.support.world import PASSWORD, api, browser, hours, load_folder


def post(world, user, route, **body):
    return api(user).post(f"{world.api}/tracks/two/{route}", body, "application/json")


def end(run):
    Run.objects.filter(pk=run.pk).update(due_at=None, status="crashed")
    turns.end_turn(run)


def test_a_site_without_an_engine_or_the_image_refuses_with_the_remedy(db, tmp_path, settings):
    folder = code_bursts(tmp_path, image="another")
    with pytest.raises(Invalid, match="AFFECTBOARD_ENGINE"):
        load_folder(folder)
    settings.ENGINE = "podman"
    with pytest.raises(Invalid, match="AFFECTBOARD_IMAGES"):
        load_folder(folder)


def test_a_zip_is_checked_for_free_and_belongs_to_its_team(world, settings):
    user, rival, content = world.captain(), world.captain(), zip_of()

    def hand_in(sender, content):
        return api(sender).post(f"{world.api}/code", {"file": named(content)})

    refused = hand_in(user, zipped({"train.py": ""}))
    assert (refused.status_code, Code.objects.count()) == (422, 0)
    first, second = hand_in(user, content), hand_in(world.join(user), content)
    assert (first.status_code, second.status_code, first.json()["id"]) == (
        201,
        200,
        second.json()["id"],
    )
    pk = first.json()["id"]
    assert {post(world, rival, one, code=pk).status_code for one in ("runs", "trials")} == {404}
    assert hand_in(world.sign(), content).status_code == 403
    assert post(world, user, "runs", code=pk, phase="validation").json()["code"] == "takes_files"
    settings.ENGINE = ""
    assert (post(world, user, "runs", code=pk).status_code, world.used(user)) == (503, 0)
    settings.ENGINE = "podman"
    assert [post(world, user, "runs", code=pk).status_code for _ in range(2)] == [201, 200]
    assert send(world, user, track="high", code=Code.objects.get(pk=pk))
    assert (world.used(user), world.used(user, "high")) == (1, 1)
    assert api(user).delete(f"{world.api}/code/{pk}").status_code == 409
    assert b"".join(api(user).get(f"{world.api}/code/{pk}/file").streaming_content) == content
    with pytest.raises(Conflict, match="must go on taking code"):
        world.phase(takes="files")


def test_the_cap_holds_and_the_end_of_the_upload_meets_the_deadline(world):
    user = world.captain()
    in_time, held_back, third = (upload(world, user) for _ in range(3))
    Code.objects.filter(pk=held_back.pk).update(received_at=hours(-1))
    held_back.refresh_from_db()
    world.phase(closes=timezone.now(), cap=1)
    with pytest.raises(Denied, match="closed at"):
        send(world, user, code=held_back)
    assert send(world, user, code=in_time).received_at == in_time.received_at
    with pytest.raises(CapReached):
        send(world, user, code=third)
    with pytest.raises(Denied, match="closed"):
        upload(world, user)


def test_the_form_goes_when_no_phase_takes_code_any_more(world):
    user = world.captain()
    client, address = browser(user), f"{world.page}/tracks/two/code/?phase=test"
    code = upload(world, user)
    world.phase(opens=hours(1))
    assert 'type="file"' in client.get(address).text
    world.phase(opens=None, closes=hours(-1))
    page = client.get(address).text
    assert 'type="file"' not in page and "is closed" in page and code.file_name in page
    from_an_old_tab = client.post(address, {"zip": named(zip_of())}).text
    assert "Nothing was kept" in from_an_old_tab and Code.objects.count() == 1


def test_the_page_offers_a_starter_kit_only_if_there_is_one(world):
    client, address = browser(world.captain()), f"{world.page}/tracks/two/code/"
    assert "starter kit" not in client.get(address).text
    world.baseline(**{"starter-kit.zip": b"synthetic"})
    assert "starter kit" in client.get(address).text


def test_a_request_can_wait_for_the_end_of_a_trial(world, monkeypatch):
    user, pauses = world.captain(), []
    trial, _ = sending.try_code(user, upload(world, user), world.track())

    def pause(seconds):
        pauses.append(seconds)
        if len(pauses) == 3:
            end(trial)

    clock = SimpleNamespace(sleep=pause, monotonic=lambda: sum(pauses))
    monkeypatch.setattr("affectboard.web.waiting.time", clock)
    path = f"{world.api}/trials/{trial.pk}"
    assert api(world.captain()).get(path, {"wait": 30}).status_code == 404
    assert api(user).get(path, {"wait": "nan"}).status_code == 422
    assert browser(user).get(send(world, user).get_absolute_url()).status_code == 200
    assert api(user).get(path).json()["status"] == "queued" and not pauses
    assert api(user).get(path, {"wait": 30}).json()["status"] == "crashed" and len(pauses) == 3


def test_teams_take_turns(world):
    busy, second, third = (world.captain() for _ in range(3))
    many = [send(world, busy).code_run for _ in range(3)]
    other = send(world, second).code_run
    assert [one.pk for one in turns.line(CODE)] == [many[0].pk, other.pk, many[1].pk, many[2].pk]
    assert [turns.take_turn(CODE) for _ in range(3)] == [many[0], other, None]
    assert not sweep([CODE])  # or an idle worker would spin
    late = send(world, third).code_run
    end(many[0])
    assert [turns.take_turn(CODE) for _ in range(3)] == [late, many[1], None]
    assert "next in the queue" in browser(busy).get(many[2].submission.get_absolute_url()).text


def test_trials_are_limited_and_wait_for_the_data(world, monkeypatch):
    user = world.captain()
    code, other = upload(world, user), upload(world, user)
    monkeypatch.setattr(sending, "TRIALS", Rate("trials", 1, "day"))
    world.phase(opens=hours(1))
    assert [post(world, user, "trials", code=code.pk).status_code for _ in range(2)] == [201, 200]
    assert "one at a time" in post(world, user, "trials", code=other.pk).text
    end(Run.objects.get())
    with pytest.raises(TooFast):
        sending.try_code(user, other, world.track())
    world.challenge.labels.files.filter(name__endswith="audio.zip").update(waits_for_phase="test")
    assert "A trial needs" in post(world, user, "trials", code=other.pk).text
    limits = api().get(f"{world.api}/tracks/two/sandbox").json()
    assert limits["trial_seconds"] < limits["seconds"]


def test_publishing_waits_for_runs_until_they_are_stopped(world):
    user = world.captain()
    submission = send(world, user)
    with pytest.raises(Conflict, match="yet to run"):
        publish_results(world.organizer, world.phase())
    assert "worker code" in browser(world.organizer).get(f"{world.page}/console/code/").text
    stop_run(world.organizer, submission.code_run)
    with pytest.raises(Conflict, match="has ended already"):
        stop_run(world.organizer, submission.code_run)
    assert world.used(user) == 0
    publish_results(world.organizer, world.phase())
    assert "code.zip" in api(world.organizer).get(f"{world.api}/exports/runs").text


def test_zips_are_bounded_and_follow_their_team(world, settings, monkeypatch):
    monkeypatch.setattr(zips, "MOST_SPARE", 2)
    user, host = world.captain(), world.captain()
    used = send(world, user).code_run.code
    *_, older, newest = (upload(world, user) for _ in range(3))
    assert set(Code.objects.all()) == {used, older, newest}
    assert named_by(used) == {used.stored: used.size}
    Code.objects.exclude(pk=newest.pk).update(received_at=timezone.now() - timedelta(days=31))
    tidy()
    assert set(Code.objects.all()) == {used, newest}
    settings.TEAM_CODE_GB = (used.size + newest.size + 10) / (1 << 30)
    with pytest.raises(TooLarge, match="Delete those"):
        upload(world, user)
    offer = invitations.offer_merge(host, world.challenge, world.team(user).name)
    invitations.accept_merge(user, world.challenge, offer.pk)
    delete_account(user, PASSWORD)
    assert list(world.team(host).zips.all()) == [used]
    assert list(user.transfers.all()) == [used.transfer]


def test_a_zip_that_will_not_fit_is_refused_before_its_upload(world, settings, monkeypatch):
    user = world.captain()
    size = upload(world, user).size
    settings.TEAM_CODE_GB = (size + 10) / (1 << 30)

    def begins(size):
        file = {"purpose": "code", "name": "a.zip", "size": size}
        return api(user).post(f"{world.api}/transfers", file, "application/json").status_code

    assert (begins(11), begins(10) < 300, begins(size) < 300) == (413, True, True)
    monkeypatch.setattr(zips, "MOST_SPARE", 1)  # so the first gives way
    assert (begins(size + 11), begins(size + 10) < 300) == (413, True)


def test_a_postponed_run_does_not_hold_up_its_teams_next(world):
    user = world.captain()
    first, second = send(world, user), send(world, user)
    Run.objects.filter(submission=first).update(due_at=hours(1))
    assert turns.take_turn(CODE).submission == second  # else a worker would spin on it
    assert not turns.take_turn(CODE)


def test_a_deleted_challenge_leaves_no_zip(world):
    world.sign(world.organizer)
    found_team(world.organizer, world.challenge, "Ours")
    stored = send(world, world.organizer).code_run.code.stored
    delete_challenge(world.organizer, world.challenge, world.slug)
    assert not storage.exists(stored) and not Run.objects.exists()


def test_the_exposure_counts_what_a_run_tells(world):
    world.phase(feedback="none", cap=1, cap_scope="challenge")
    # One of five statuses, at one of the milliseconds of 30 minutes, is 23.1 bits.
    assert "at most 3 bytes of the test inputs" in exposure(world.challenge)
    assert "at most 0 of" not in exposure(world.challenge)
    world.phase(cap=None)
    assert "any amount" in exposure(world.challenge)


@pytest.mark.parametrize(
    ("seconds", "shown"), [(0, 1), (6.2, 7), (12.5, 20), (61, 120), (700, 1200), (3700, 7200)]
)
def test_run_time_is_rounded_up_coarsely(seconds, shown):
    assert coarse_seconds(seconds) == shown


def test_the_pages_take_a_zip_once_and_make_a_fixed_number_of_queries(world):
    user = world.captain()
    client, address = browser(user), f"{world.page}/tracks/two/code/"
    assert client.get(f"{world.page}/tracks/two/submit/").url == f"{address}?phase=test"
    refused = client.post(address, {"zip": named(zipped({"train.py": ""}))})
    assert refused.status_code == 422 and "could not run" in refused.text
    own = client.post(address, {"zip": named(zip_of())}).url
    assert "next in the queue" in client.post(own.replace("?", "try/?"), follow=True).text
    assert client.post(own).url == client.post(own).url and world.used(user) == 1
    pages = [(client, one) for one in (address, own, f"{world.page}/submissions/")]
    pages.append((browser(world.organizer), f"{world.page}/console/code/"))

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert {viewer.get(page).status_code for viewer, page in pages} == {200}
        return len(made)

    before = queries()
    for sender in (user, user, world.captain()):
        send(world, sender)
    assert queries() == before
