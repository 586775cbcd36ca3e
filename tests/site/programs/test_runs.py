"""Teams' programs in real containers."""

import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from affectboard.celery import CODE
from affectboard.loading.labels import switch_labels, waiting_labels
from affectboard.personal_data import export_account
from affectboard.programs import sending, turns
from affectboard.programs.models import Run
from affectboard.programs.outcomes import stop_run
from affectboard.runtime import containers, storage
from affectboard.submissions.models import Submission
from affectboard.submissions.retrying import retry
from tests.support.code_zips import CRASHES, PREDICTS, code_bursts, zip_of
from tests.support.corpora import edit_table, redefine
from tests.support.programs import named, run_all, send, upload
from tests.support.world import World, api, browser, hours, work

pytestmark = pytest.mark.usefixtures("sandboxed")
LISTS_ALL = """
import os
for folder, _, names in os.walk("/input"):
    for name in names:
        print(name, "" if name.endswith(".wav") else open(f"{folder}/{name}").read())
"""


def dear(test):
    return pytest.mark.slow(pytest.mark.thorough(test))


def shown(user, submission):
    return api(user).get(f"/api/v1/submissions/{submission.pk}").json()


def all_that_the_team_reads(world, user, submission, mail_to):
    submission = Submission.objects.get(pk=submission.pk)
    code = submission.code_run.code
    pages = [
        submission.get_absolute_url(),
        f"/verify/{submission.proof}/",
        f"{world.page}/submissions/",
        f"{world.page}/tracks/two/code/",
        f"{world.page}/tracks/two/code/{code.pk}/",
    ]
    replies = [browser(user).get(page) for page in pages]
    replies += [api(user).get(f"{world.api}/{route}") for route in ("submissions", "code", "team")]
    assert {reply.status_code for reply in replies} == {200}
    closed = [
        browser(user).get(f"/submissions/{submission.pk}/file"),
        api(user).get(f"/api/v1/submissions/{submission.pk}/file"),
        api(user).get(f"{world.api}/trials/{submission.code_run.pk}"),
    ]
    assert [reply.status_code for reply in closed] == [403, 403, 404]
    return " ".join([*(one.text for one in replies), mail_to(user.email), export_account(user)])


def test_a_zip_is_tried_and_then_scored_with_one_upload(world, mail_to):
    user = world.captain()
    client, track = api(user), f"{world.api}/tracks/two"
    content = zip_of(LISTS_ALL + PREDICTS)
    code = client.post(f"{world.api}/code", {"file": named(content)}).json()
    body = {"code": code["id"]}
    trial = client.post(f"{track}/trials", body, "application/json").json()
    assert (trial["status"], trial["place"]) == ("queued", 1)
    run_all()
    trial = client.get(f"{world.api}/trials/{trial['id']}").json()
    assert (trial["status"], trial["split"], trial["items"]) == ("passed", "validation", 10)
    assert trial["seconds"] > 0 and "I hear audio/" in trial["log"] and world.used(user) == 0
    test_ids = world.source.track("two").manifest("test").ids.tolist()
    assert not any(one in trial["log"] for one in test_ids)

    reply = client.post(f"{track}/runs", body, "application/json")
    assert (reply.status_code, reply.json()["run"]["place"], world.used(user)) == (201, 1, 1)
    run_all()
    submission = Submission.objects.get()
    output = storage.read(submission.stored)
    result = shown(user, submission)
    assert (result["status"], result["score"]) == ("scored", world.true_score(output))
    ended = {"code": code["id"], "state": "ended", "place": None, "seconds": None, "log": None}
    assert (result["run"], result["warnings"]) == (ended, [])
    assert [(one["score"], one["run_seconds"]) for one in world.entries()] == [
        (result["score"], None)
    ]

    log = shown(world.organizer, submission)["run"]["log"]
    assert all(one in log for one in test_ids) and "Speaker_" not in log and "_info" not in log
    warning = submission.code_run.warnings[0][:20]
    Run.objects.filter(submission=None).delete()
    text = all_that_the_team_reads(world, user, submission, mail_to)
    assert not any(secret in text for secret in ("I hear", "Smuggled", warning))
    theirs = api(world.organizer).get(f"/api/v1/submissions/{submission.pk}/file")
    assert b"".join(theirs.streaming_content) == output

    world.phase(shows_run_time=True)
    assert shown(user, submission)["run"]["seconds"] == world.entries()[0]["run_seconds"] >= 1
    assert "Run time" in browser().get(f"{world.page}/tracks/two/leaderboard/").text


def test_a_failed_run_spends_its_attempt_and_tells_only_its_status(world, mail_to):
    user = world.captain()
    world.phase(counts="last", feedback="own")
    good = send(world, user)
    crashed = send(world, user, CRASHES)
    invalid = send(world, user, PREDICTS.replace("in items:", "in items[1:]:"))
    run_all()
    statuses = [shown(user, one)["status"] for one in (good, crashed, invalid)]
    assert (statuses, world.used(user)) == (["scored", "crashed", "invalid output"], 3)
    assert world.entries(world.organizer)[0]["score"] == shown(user, good)["score"]
    missing = world.source.track("two").manifest("test").ids[0].as_py()
    for one in (crashed, invalid):
        assert missing not in all_that_the_team_reads(world, user, one, mail_to)
        assert api(user).post(f"/api/v1/submissions/{one.pk}/retry").status_code == 409
        page = f"{world.page}/console/code/{one.code_run.pk}/"
        assert missing in browser(world.organizer).get(page).text


@dear
@pytest.mark.parametrize(
    ("program", "status"),
    [
        ("import time; time.sleep(60)", "out of time"),
        ("held = b'x' * (1 << 30)", "out of memory"),
        ("open('/output/predictions.csv', 'w').write('x' * 3_000_000)", "invalid output"),
        ("print('nothing is written')", "invalid output"),
    ],
)
def test_each_limit_has_its_status(db, tmp_path, program, status):
    minutes = 0.03 if status == "out of time" else 1
    world = World(code_bursts(tmp_path, minutes=minutes, output_mb=1))
    user = world.captain()
    submission = send(world, user, program)
    run_all()
    assert (shown(user, submission)["status"], world.used(user)) == (status, 1)


@dear
def test_the_same_output_from_another_zip_is_no_repeat(world):
    user = world.captain()
    first, second = send(world, user), send(world, user)
    run_all()
    assert shown(user, first)["score"] == shown(user, second)["score"] is not None
    assert world.used(user) == 2


@dear
def test_a_fault_of_ours_returns_the_attempt_and_a_dead_worker_loses_nothing(
    world, settings, monkeypatch, mail_to
):
    user = world.captain()
    submission = send(world, user)
    allowed, settings.IMAGES = settings.IMAGES, ["localhost/no-such-image"]
    monkeypatch.setattr(Run, "most_postponements", 0)
    run_all()
    assert (shown(user, submission)["status"], world.used(user)) == ("failed", 0)
    assert "could not be scored" in mail_to(world.organizer.email)
    assert "no-such-image" in browser(world.organizer).get(submission.get_absolute_url()).text
    settings.IMAGES = allowed
    retry(user, submission)
    assert turns.take_turn(CODE).submission == submission
    assert shown(user, submission)["run"]["state"] == "running"
    Run.objects.update(due_at=timezone.now() - timedelta(seconds=1))  # its lease has lapsed
    assert shown(user, submission)["run"]["place"] == 1
    run_all()
    assert (shown(user, submission)["status"], world.used(user)) == ("scored", 1)


def test_a_damaged_zip_costs_nothing(world):
    user = world.captain()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("run.py", "print('whole')")
    code = upload(world, user, content=stream.getvalue().replace(b"whole", b"holed"))
    submission = send(world, user, code=code)
    run_all()
    assert (shown(user, submission)["status"], world.used(user)) == ("crashed", 0)
    assert "is damaged" in browser(user).get(submission.get_absolute_url()).text
    again = api(user).post(f"{world.api}/tracks/two/runs", {"code": code.pk}, "application/json")
    assert again.status_code == 422


@dear
def test_an_organizer_stops_a_run_under_way(world, monkeypatch):
    user = world.captain()
    submission = send(world, user, "import time; print('begun'); time.sleep(600)")
    really_run = containers.run

    def run_and_stop(program, output, watch):
        def stop_once_begun(text):
            if "begun" in text:
                stop_run(world.organizer, Run.objects.get())
            watch(text)

        return really_run(program, output, stop_once_begun)

    monkeypatch.setattr(containers, "run", run_and_stop)
    run_all()
    assert (shown(user, submission)["status"], world.used(user)) == ("failed", 0)


@dear
def test_a_trial_reads_training_items_where_validation_is_withheld(db, tmp_path):
    folder = code_bursts(tmp_path)
    path = folder / "challenge.toml"
    path.write_text(path.read_text().replace("[data]\n", '[data]\nwithheld = ["validation"]\n'))
    world = World(folder)
    user = world.captain()
    trial, _ = sending.try_code(user, upload(world, user), world.track())
    run_all()
    trial.refresh_from_db()
    assert (trial.status, trial.split) == ("passed", "train")


def test_new_labels_rescore_the_output_and_new_inputs_run_the_code_again(world):
    user = world.captain()
    submission = send(world, user)
    run_all()

    def correct():
        before = shown(user, submission)["score"], Run.objects.get().pk
        world.reload()
        work()
        page = browser(world.organizer).get(f"{world.page}/console/data/").text
        switch_labels(world.organizer, waiting_labels(world.challenge))
        run_all()
        submission.refresh_from_db()
        score = shown(user, submission)["score"]
        assert score == world.true_score(storage.read(submission.stored)) != before[0]
        assert world.used(user) == 1 and world.entries()[0]["score"] == score
        ran_again = Run.objects.get().pk != before[1]
        assert ("runs again" in page) == ran_again
        return ran_again

    edit_table(
        world.folder / "labels/two_info.csv", lambda one: one.assign(Valence=1 - one.Valence)
    )
    assert not correct()
    clips = world.source.track("two").media_files("audio", "test")
    clips[0].write_bytes(clips[1].read_bytes())
    assert correct()


@dear
def test_a_run_whose_inputs_are_replaced_meanwhile_starts_over(world, monkeypatch):
    user = world.captain()
    submission = send(world, user)
    clips = world.source.track("two").media_files("audio", "test")
    clips[0].write_bytes(clips[1].read_bytes())
    world.reload()
    really_run, runs = containers.run, []

    def switch_and_run(*arguments):
        if waiting := waiting_labels(world.challenge):
            switch_labels(world.organizer, waiting)
        runs.append(arguments)
        return really_run(*arguments)

    monkeypatch.setattr(containers, "run", switch_and_run)
    run_all()
    assert (len(runs), shown(user, submission)["status"], world.used(user)) == (2, "scored", 1)


@dear
def test_counting_entries_run_again_on_a_new_test_set(db, tmp_path):
    world = World(code_bursts(tmp_path))
    user = world.captain()
    first, _ = send(world, user), send(world, user, CRASHES)
    run_all()

    def split_off(table):
        late = (table.Split == "Train") & (table.index % 3 == 0)
        return table.assign(Split=table.Split.mask(late, "Late"))

    for table in (world.folder / "labels").iterdir():
        edit_table(table, split_off)
    edit_table(
        world.folder / "labels/data_info.csv",
        lambda one: one.assign(Speaker=one.Speaker + one.Split),
    )
    late = {
        "slug": "late",
        "split": "late",
        "takes": "code",
        "opens": hours(9).replace(microsecond=0),
    }

    def add(definition):
        definition["data"].setdefault("splits", {})["late"] = ["Late"]
        definition["phases"].append(late)

    redefine(world.folder, add)
    world.reload()
    work()
    switch_labels(world.organizer, waiting_labels(world.challenge))
    world.reload()
    console, address = browser(world.organizer), f"{world.page}/console/code/"
    form = {"source": world.phase().pk, "target": world.phase("late").pk}
    assert "is not closed" in console.post(address, form).text
    world.phase(closes=hours(-1))
    page = console.post(address, form, follow=True).text
    assert "1 run is queued" in page and "Ended: 0 of 1" in page
    assert "none was queued" in console.post(address, form, follow=True).text
    run_all()
    again = world.phase("late").submissions.get()
    assert (again.status, again.code_run.code) == ("scored", first.code_run.code)
    assert (again.code_run.split, world.used(user, phase="late")) == ("late", 0)
    assert "Ended: 1 of 1" in console.get(address).text
    assert json.loads(export_account(user))["code"][0]["file_name"] == "code.zip"
