"""From label tables to a draft, through the pages."""

import io
import zipfile
from datetime import timedelta

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from affectboard.accounts.models import User
from affectboard.celery import ERRANDS, SCORING
from affectboard.challenges.models import Challenge
from affectboard.drafting import starts
from affectboard.drafting.models import Start
from affectboard.personal_data import delete_account, export_account
from affectboard.runtime import storage
from affectboard.runtime.models import Heartbeat
from affectboard.runtime.sweeps import tidying
from affectboard.web import small_work
from tests.support.commands import command
from tests.support.folders import ratings_table
from tests.support.forms import zipped
from tests.support.world import PASSWORD, browser, hours, person, work


def staff_member():
    command("add_staff", (user := person()).email)
    return user


@pytest.fixture
def staff(db):
    return browser(staff_member())


def csv(table):
    return table.to_csv(index=False).encode()


def send(client, files=None):
    files = files or {"ratings.csv": csv(ratings_table())}
    tables = [SimpleUploadedFile(name, data) for name, data in files.items()]
    return client.post("/new/tables/", {"tables": tables}, follow=True)


def press(client, page, button, more=None, **changes):
    """Send the page's form as it stands, but for the fields with these names or labels."""
    values = {"title": "My Ratings", "closes_0": "", "closes_1": "UTC", button: "yes"}
    for field in page.context["form"]:
        value = changes.get(field.name, changes.get(field.label, field.value()))
        if value or field.name == "revision":
            values[field.name] = value
    return client.post(page.request["PATH_INFO"], values | (more or {}), follow=True)


def handed_out(challenge):
    archive = zipfile.ZipFile(io.BytesIO(storage.read(challenge.labels.files.first().stored)))
    return "".join(archive.read(name).decode() for name in archive.namelist())


def test_a_table_becomes_a_draft_whose_test_labels_are_withheld(
    staff, django_capture_on_commit_callbacks
):
    table = ratings_table()
    table.loc[[0, 89], "valence"] = [0.123456, 0.654321]
    page = send(staff, {"ratings.csv": csv(table)})
    assert "Participants predict valence, arousal." in page.text
    stored = Start.objects.get().stored
    with django_capture_on_commit_callbacks(execute=True):
        assert "The draft is created" in press(staff, page, "create").text
    challenge = Challenge.objects.get()
    assert (challenge.slug, challenge.draft) == ("my-ratings", True)
    assert challenge.organizers.count() == 1
    assert challenge.labels.specs["ratings"].splits["test"].groups == 6
    assert "0.123456" in handed_out(challenge) and "0.654321" not in handed_out(challenge)
    assert not Start.objects.exists() and not storage.exists(stored)


def test_the_guesses_can_be_corrected(staff):
    changes = {"speaker": "unused", "dev": "ignored", "Targets": [1]}
    changes["Metric and kind of task"] = "regression rmse"
    page = press(staff, send(staff), "save", **changes)
    assert "Participants predict arousal." in page.text
    press(staff, page, "create")
    spec = Challenge.objects.get().labels.specs["ratings"]
    assert (spec.targets, spec.ranking.name, list(spec.splits)) == (["arousal"], "rmse", ["test"])
    assert spec.splits["test"].groups == 30


def test_roles_that_make_other_tracks_are_shown_before_a_draft_is_made(staff):
    page = press(staff, send(staff), "create", arousal="unused")
    assert "look at them again" in page.text and not Challenge.objects.exists()


def test_choices_that_make_no_challenge_say_why_and_can_be_undone(staff):
    page = press(staff, send(staff), "create", valence="unused", arousal="unused")
    assert "No track has a column of labels" in page.text
    page = press(staff, page, "save", valence="label")
    assert "Participants predict valence." in page.text


def test_a_table_without_a_test_split_is_told_so_in_the_terms_of_the_page(staff):
    table = ratings_table()
    page = send(staff, {"a.csv": csv(table.drop(columns="split"))})
    assert "Nothing says which items are for training" in page.text
    page = send(staff, {"a.csv": csv(table.query("split != 'test'"))})
    assert "No items are for the test" in page.text
    assert "The draft is created" in press(staff, page, "create", dev="test").text


@pytest.mark.parametrize("above", [b"sep=,\r\n", b"Our ratings,,,,\n,,,,\n"])
def test_lines_above_the_header_are_passed_over(staff, above):
    page = send(staff, {"a.csv": above + csv(ratings_table())})
    assert "Participants predict valence, arousal." in page.text


def test_one_faulty_number_is_named_and_makes_no_classes(staff):
    table = ratings_table().astype(str)
    table.loc[0, "valence"] = "#DIV/0!"
    [problem] = send(staff, {"a.csv": csv(table)}).context["outcome"].problems
    assert "line 2, column valence" in str(problem)


@pytest.mark.parametrize("in_zip", [False, True])
def test_there_may_be_a_table_for_each_split(staff, in_zip):
    parts = ratings_table().groupby("split")
    files = {f"{name}.csv": csv(rows.drop(columns="split")) for name, rows in parts}
    if in_zip:
        inside = files | {"EULA.md": b"Our own terms."}
        files = {"mine.zip": zipped({f"mine/{name}": data for name, data in inside.items()})}
    press(staff, send(staff, files), "create")
    challenge = Challenge.objects.get()
    assert challenge.labels.folders.get().tables == ["dev.csv", "test.csv", "train.csv"]
    assert (challenge.licences.get().text == "Our own terms.") is in_zip


def test_the_targets_of_recordings_without_a_header_can_be_named(staff):
    values = ratings_table()[["valence", "arousal"]].to_numpy().reshape(9, 10, 2)
    files = {}
    for number, frames in enumerate(values):
        name = f"talk{number}"
        rows = (f"{name};{at / 10};{one};{two}\n" for at, (one, two) in enumerate(frames))
        files[f"mine/{('train', 'dev', 'test')[number % 3]}/{name}.csv"] = "".join(rows)
    names = {"Name of column_3": "valence", "Name of column_4": "arousal"}
    press(staff, send(staff, {"mine.zip": zipped(files)}), "create", **names)
    [spec] = Challenge.objects.get().labels.specs.values()
    assert spec.targets == ["valence", "arousal"]


@pytest.mark.parametrize(
    "names",
    [
        ("train_labels.csv", "dev_labels.csv", "test_gold.csv"),
        ("Labels Train (final).csv", "Labels Devel.csv", "Labels Test v2.csv"),
        ("TrainLabels.csv", "DevLabels.csv", "TestLabels.csv"),
        ("train.csv", "dev.csv", "test.txt"),
    ],
)
def test_the_names_of_the_splits_tables_need_not_match(staff, names):
    parts = dict(list(ratings_table().groupby("split")))
    tables = [csv(parts[split].drop(columns="split")) for split in ("train", "dev", "test")]
    [track] = send(staff, dict(zip(names, tables, strict=True))).context["outcome"].overview.tracks
    shown = [(split.name, split.labels) for split in track.splits]
    assert shown == [("train", "given"), ("validation", "given"), ("test", "withheld")]


def test_trying_a_prediction_keeps_and_uses_what_was_typed(staff):
    typed = {"Metric and kind of task": "regression rmse", "Licence": "Our own terms."}
    deadline = {"closes_0": "2099-03-01T23:59:59", "closes_1": "Europe/Berlin"}
    more = deadline | {"title": "", "scored_on": "ratings test"}
    page = press(staff, send(staff), "try", more, **typed)
    assert page.context["outcome"].trial.metric == "RMSE" and "sample scores" in page.text
    assert "Our own terms." in page.text and 'value="Europe/Berlin" selected' in page.text
    assert "Nothing was saved" in press(staff, page, "create", {"title": ""}).text
    press(staff, page, "create", deadline | {"title": "Größte Studie"})
    challenge = Challenge.objects.get(slug="grosste-studie")
    assert str(challenge.phases.get().dates_as_given()["closes"]) == "2099-03-01 23:59:59+01:00"


def test_a_prediction_can_be_tried(staff):
    address = send(staff).request["PATH_INFO"]

    def tried(data=None):
        file = {"file": SimpleUploadedFile("run.csv", data)} if data else {}
        return press(staff, staff.get(address), "try", {"scored_on": "ratings test"} | file)

    def score(data=None):
        return tried(data).context["outcome"].trial.score

    assert score() == score(staff.get(f"{address}ratings/test.csv").content) < 0.5
    truth = ratings_table().query("split == 'test'")[["clip", "valence", "arousal"]]
    assert score(csv(truth)) == pytest.approx(1)
    assert "run.csv would be refused" in tried(csv(truth[1:])).text


def test_a_trial_on_a_split_that_was_just_left_out_saves_and_says_so(staff):
    page = press(staff, send(staff), "try", {"scored_on": "ratings validation"}, dev="ignored")
    assert "look at them again" in page.text and page.context["outcome"].trial is None


def test_large_tables_are_read_by_errands(staff, monkeypatch):
    Heartbeat.objects.create(queue=SCORING, seen_at=hours(1))
    monkeypatch.setattr(small_work, "FEW_BYTES", 0)

    def awaited(waiting):
        assert "waiting to begin" in waiting.text
        work([ERRANDS])
        return staff.get(waiting.request["PATH_INFO"], follow=True)

    assert "a PDF" in awaited(send(staff, {"labels.csv": b"%PDF-1.4"})).text
    page = awaited(send(staff))
    ready = awaited(staff.get(f"{page.request['PATH_INFO']}ratings/test.csv", follow=True))
    sample = staff.get(f"{ready.request['PATH_INFO']}file").getvalue()
    trial = {"scored_on": "ratings test", "file": SimpleUploadedFile("run.csv", sample)}
    first, second = press(staff, page, "try", trial), press(staff, page, "create")
    page = awaited(first)
    assert "run.csv scores" in page.text
    assert "changed in another tab" in staff.get(second.request["PATH_INFO"]).text
    assert "The draft is created" in awaited(press(staff, page, "create")).text
    waiting = send(staff)
    User.objects.update(is_staff=False)
    assert "Only staff" in awaited(waiting).text and not Start.objects.exists()


def test_an_old_tab_and_a_taken_address_change_nothing(staff, world):
    page = send(staff)
    assert "is taken" in press(staff, page, "create", slug=world.slug).text
    press(staff, page, "save", title="First")
    assert "changed in another tab" in press(staff, page, "create", title="Second").text
    assert (Start.objects.get().name, Challenge.objects.count()) == ("First", 1)


def test_other_staff_cannot_reach_a_start(staff):
    address = send(staff).request["PATH_INFO"]
    other = browser(staff_member())
    for ending in ("", "ratings/test.csv", "challenge.toml"):
        assert other.get(address + ending).status_code == 404
    assert other.post(f"{address}discard/").status_code == 404
    assert address in staff.get("/new/").text and address not in other.get("/new/").text


@pytest.mark.parametrize("way", ["discarded", "abandoned", "account deleted"])
def test_the_tables_are_cleaned_up(staff, way, django_capture_on_commit_callbacks):
    send(staff)
    start = Start.objects.get()
    tidying.send(None)
    assert storage.exists(start.stored) and "ratings.csv" in export_account(start.user)
    with django_capture_on_commit_callbacks(execute=True):
        if way == "discarded":
            staff.post(f"/new/{start.pk}/discard/")
        elif way == "abandoned":
            Start.objects.update(changed_at=timezone.now() - starts.KEPT_FOR - timedelta(hours=1))
            tidying.send(None)
        else:
            delete_account(start.user, PASSWORD)
    assert not Start.objects.exists() and not storage.exists(start.stored)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"paper.pdf": b"%PDF-1.4"}, "is not called like a table"),
        ({"labels.csv": b"%PDF-1.4"}, "a PDF"),
        ({"labels.csv": b"clip,valence\n"}, "No table of labels was found"),
        ({"a.zip": zipped({"challenge.toml": "x"})}, "send it as a challenge folder"),
        ({"a.zip": zipped({"../a.csv": "x"})}, "leaves its folder"),
        ({"a.zip": zipped({"a.csv": "x"}), "a.csv": b"id,x\n1,2\n"}, "Two files are called"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(staff, files, expected):
    assert expected in send(staff, files).text
    assert not Start.objects.exists()


@pytest.mark.parametrize("columns", [["clip", "speaker", "valence"], ["valence", "arousal"]])
def test_a_workbook_with_a_sheet_for_each_split_is_told_what_to_do(staff, columns):
    with pd.ExcelWriter(workbook := io.BytesIO()) as writer:
        for name, rows in ratings_table().groupby("split"):
            rows[columns].to_excel(writer, sheet_name=name, index=False)
    assert "has several sheets" in send(staff, {"labels.xlsx": workbook.getvalue()}).text
    assert not Start.objects.exists()


def test_the_pages_make_a_fixed_number_of_queries(staff):
    counts = []
    for _ in range(2):
        address = send(staff).request["PATH_INFO"]
        with CaptureQueriesContext(connection) as queries:
            staff.get("/new/")
            staff.get(address)
        counts.append(len(queries))
    assert counts[0] == counts[1]
