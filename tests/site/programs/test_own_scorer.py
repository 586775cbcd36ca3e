"""Teams' code on a track of free texts, which an organizer's scorer ranks."""

import pandas as pd
import pytest

from affectboard.celery import CODE, SCORERS, SCORING
from affectboard.participation.rulings import extend_deadline, withdraw
from affectboard.programs import sending
from affectboard.programs.again import run_counting_entries
from affectboard.runtime import storage
from affectboard.runtime.errors import Conflict
from affectboard.submissions.models import Submission
from affectboard.submissions.scorer_calls import in_command
from affectboard_client.entries import metric_title
from affectboard_scoring import load_challenge
from tests.support.code_zips import TAKES_CODE
from tests.support.corpora import edit_table, redefine
from tests.support.own_scorers import open_vocabulary
from tests.support.programs import send, upload
from tests.support.world import World, api, browser, hours, work

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
PROGRAM = """
import csv
with open("/output/predictions.csv", "w", newline="") as file:
    rows = csv.DictReader(open("/input/items.csv"))
    said = [(row["name"], "sad, glad" if "again" in row["subtitle"] else ANSWER) for row in rows]
    csv.writer(file).writerows([("name", "openset"), *said])
"""
FAILS = """
usual = score

def score(labels, predictions):
    if (predictions["openset"] == "smuggled").any():
        raise ValueError(predictions.to_string())
    return usual(labels, predictions)
"""


@pytest.fixture
def folder(tmp_path):
    """With a second test set, whose phase no team can enter."""
    folder = open_vocabulary(tmp_path / "challenge")

    def with_late(table):
        test = table[table.split == "test"].head(30)
        late = test.assign(split="late", name=test.name + "b", speaker=test.speaker + "b")
        return pd.concat([table, late])

    edit_table(folder / "labels.csv", with_late)
    with (folder / "scorer/score.py").open("a") as file:
        file.write(FAILS)
    past = hours(-9).replace(microsecond=0)
    phases = [TAKES_CODE, {"slug": "late", "split": "late", "takes": "code", "closes": past}]
    redefine(folder, lambda one: one["data"].update(splits={"late": ["late"]}))
    return redefine(folder, phases=phases, licence_mode="online")


def test_it_is_tried_scored_and_run_again_on_a_new_test_set(db, sandboxed, folder, mail_to):
    with in_command():
        world = World(folder)
    user, track = world.captain(), load_challenge(folder, trust=True).track("words")

    def is_ranked_rightly(phase):
        output = storage.read(world.phase(phase).submissions.get(status="scored").stored)
        board = api().get(f"{world.api}/tracks/words/leaderboard", {"phase": phase}).json()
        [entry] = board["entries"]
        assert entry["interval"] and metric_title(board) == "F-score"
        return entry["score"] == round(track.score(output, phase).score, 4) > 0

    code = upload(world, user, PROGRAM.replace("ANSWER", "''"))
    trial, _ = sending.try_code(user, code, world.track("words"))
    good = send(world, user, track="words", code=code)
    failing = send(world, user, PROGRAM.replace("ANSWER", "'smuggled'"), track="words")
    work([CODE, SCORERS, SCORING])
    trial.refresh_from_db()
    assert (trial.status, trial.split) == ("passed", "validation") and is_ranked_rightly("test")
    [score] = api(user).get(f"/api/v1/submissions/{good.pk}").json()["scores"]
    assert metric_title(score) == "F-score"

    assert Submission.objects.get(pk=failing.pk).status == "failed"
    assert world.used(user, "words") == 1
    page, reply = failing.get_absolute_url(), api(user).get(f"/api/v1/submissions/{failing.pk}")
    assert "smuggled" in browser(world.organizer).get(page).text
    assert "smuggled" not in browser(user).get(page).text + reply.text + mail_to(user.email)

    test, late = world.phase(closes=hours(-1)), world.phase("late")
    extend_deadline(world.organizer, world.team(user), test, hours(1), "A power cut")
    with pytest.raises(Conflict, match="is extended"):
        run_counting_entries(world.organizer, test, late)
    withdraw(world.organizer, test.rulings.get(), "They are done")
    assert run_counting_entries(world.organizer, test, late) == 1
    work([CODE, SCORERS, SCORING])
    assert is_ranked_rightly("late") and world.used(user, "words", "late") == 0
