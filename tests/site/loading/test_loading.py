import csv

import pytest
from django.core.management import CommandError
from django.test import Client

from affectboard.challenges.models import Challenge
from affectboard.loading import editing, labels
from affectboard.participation import licences
from affectboard.publishing.results import publish_results
from affectboard.runtime.errors import Conflict
from tests.support.commands import command
from tests.support.corpora import edit_table, redefine, small_bursts
from tests.support.world import World, api, browser, work


def invert_test_labels(world):
    def invert(table):
        table.loc[table.Split == "Test", ["Valence", "Arousal"]] = 1 - table[["Valence", "Arousal"]]

    edit_table(world.folder / "labels/two_info.csv", invert)


def test_loading_names_an_organizer_and_can_be_repeated(db, folder, tmp_path):
    first = command("load_challenge", folder, "--organizer", "Chair@Example.org")
    client = Client()
    form = client.get(first.split()[-1], follow=True).redirect_chain[-1][0]
    client.post(form, {"password1": "a new password", "password2": "a new password"})
    assert client.get("/c/demo-bursts/console/").status_code == 200
    assert "Nothing changed" in command(
        "load_challenge", folder, "--organizer", "chair@example.org"
    )
    command("load_challenge", small_bursts(tmp_path / "other", slug="other"))
    assert (Challenge.objects.count(), client.get("/c/other/console/").status_code) == (2, 403)


def test_a_faulty_folder_or_a_dry_run_changes_nothing(world):
    redefine(world.folder, title="Changed")
    assert "title goes from" in command("load_challenge", world.folder, "--dry-run")
    edit_table(world.folder / "labels/type_info.csv", lambda table: table.replace("Cry", "Sob"))
    with pytest.raises(CommandError, match="'Sob'"):
        command("load_challenge", world.folder)
    assert Challenge.objects.get().title != "Changed"


def test_a_reload_keeps_console_edits_unless_told_to_overwrite(world):
    world.phase(cap=9)
    redefine(world.folder, lambda d: d["phases"][1].update(cap=3, daily_cap=2), title="New title")
    assert "cap stays as edited" in world.reload()
    assert (world.phase().cap, world.phase().daily_cap, world.challenge.title) == (
        9,
        2,
        "New title",
    )
    world.reload(overwrite=True)
    assert world.phase().cap == 3


def test_before_anyone_signs_changes_apply_at_once_and_afterwards_they_wait(world):
    (world.folder / "EULA.md").write_text("Second")
    invert_test_labels(world)
    assert world.reload().count("version 2 is in force") == 2
    world.sign()
    (world.folder / "EULA.md").write_text("Third")
    invert_test_labels(world)
    assert world.reload().count("waits as") == 2
    assert licences.current_licence(world.challenge).text == "Second"
    assert world.challenge.labels.number == 2
    assert world.reload().startswith("Nothing changed.")


def test_what_has_entries_cannot_be_removed_or_redivided(world):
    world.submit(world.captain())
    original = (world.folder / "challenge.toml").read_text()
    for edit in (
        lambda d: d["tracks"].pop(1),
        lambda d: d["phases"].pop(1),
        lambda d: d["phases"][1].update(private_share=0.5),
    ):
        redefine(world.folder, edit)
        with pytest.raises(Conflict):
            world.reload()
        (world.folder / "challenge.toml").write_text(original)
    assert world.reload().startswith("Nothing changed.")


def test_corrected_labels_are_previewed_then_switched_at_once(world):
    world.submit(world.captain("Right"), noise=0)
    world.submit(world.captain("Noisy"), noise=0.6)
    before = world.entries()
    invert_test_labels(world)
    world.reload()
    waiting = labels.waiting_labels(world.challenge)
    with pytest.raises(Conflict, match="still being rescored"):
        labels.switch_labels(world.organizer, waiting)
    meanwhile = world.submit(world.captain("Late"), data := world.file(noise=0))
    assert world.entries()[:2] == [
        entry | {"rank_interval": after["rank_interval"]}
        for entry, after in zip(before, world.entries(), strict=False)
    ]
    assert "1 → 3" in browser(world.organizer).get(f"{world.page}/console/data/").text

    labels.switch_labels(world.organizer, waiting)
    after = api().get(f"{world.api}/tracks/two/leaderboard").json()["entries"]
    assert [(entry["name"], entry["rank"]) for entry in after] == [
        ("Late", 1),
        ("Noisy", 2),
        ("Right", 3),
    ]
    assert (after[0]["score"], meanwhile.evaluations.count()) == (world.true_score(data), 2)


def test_an_entry_that_new_labels_cannot_score_gives_its_attempt_back(world):
    world.submit(user := world.captain())
    work()
    for path in (world.folder / "labels").iterdir():
        path.write_text(path.read_text().replace(",Val,", ",Test,", 1))
    world.reload()
    work()
    labels.switch_labels(world.organizer, labels.waiting_labels(world.challenge))
    assert (world.used(user), world.entries()) == (0, [])


def test_published_results_outlast_new_labels(world):
    submission = world.submit(user := world.captain(), noise=0)
    before = world.entries(world.organizer)
    publish_results(world.organizer, world.phase())
    invert_test_labels(world)
    world.reload()
    work()
    labels.switch_labels(world.organizer, labels.waiting_labels(world.challenge))
    assert world.entries(phase="test") == before
    assert api(user).get(f"/api/v1/submissions/{submission.pk}").json()["score"] == 1


def test_the_real_submissions_get_their_scores_on_the_site(db, shared):

    worlds = {
        name: World(shared / "corpora" / name) for name in ("emogator-10", "emobank-timeline")
    }
    Challenge.objects.update(licence_mode="online")
    for row in csv.DictReader((shared / "submissions/expected.csv").read_text().splitlines()):
        world = worlds[row["challenge"]]
        reply = world.post(
            client := api(world.captain()),
            (shared / "submissions" / row["file"]).read_bytes(),
            row["track"],
        )
        if row["test_score"]:
            work()
            assert client.get(f"/api/v1/submissions/{reply.json()['id']}").json()["score"] == round(
                float(row["test_score"]), 4
            ), row
        else:
            assert (reply.status_code, row["refusal_names"] in reply.json()["detail"]) == (
                422,
                True,
            ), row


def test_a_phase_removed_in_the_console_stays_removed(world):
    editing.remove_phase(world.organizer, world.phase("validation"))
    assert world.reload().startswith("Nothing changed.")
    assert world.challenge.phases.count() == 1
    assert "New phase: validation" in world.reload(overwrite=True)


def test_results_are_not_published_over_waiting_labels(world):
    world.sign()
    invert_test_labels(world)
    world.reload()
    with pytest.raises(Conflict, match="Corrected labels are waiting"):
        publish_results(world.organizer, world.phase())
