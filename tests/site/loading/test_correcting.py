"""One table is replaced in the console, in a folder that is made again from storage."""

import io
import shutil
import zipfile

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from affectboard.demo.talk import write_talk
from affectboard.loading import review
from affectboard.loading.correcting import latest_folder
from affectboard.loading.labels import discard_labels, switch_labels, waiting_labels
from affectboard.loading.models import KeptFolder
from affectboard.loading.restoring import restored_folder
from affectboard.loading.review import rank_moves
from affectboard_scoring import load_challenge
from tests.support.corpora import edit_table, redefine, small_bursts
from tests.support.folders import challenge_of, ratings_table, write_files
from tests.support.world import World, browser, load_folder, work

TWO = "labels/two_info.csv"


def send(world, file=TWO, name=None, **fields):
    table = SimpleUploadedFile(name or file.rpartition("/")[2], (world.folder / file).read_bytes())
    world.challenge.refresh_from_db()
    seen = getattr(latest_folder(world.challenge), "pk", 0)
    return browser(world.organizer).post(
        f"{world.page}/console/data/correct/", {"table": table, "seen": seen} | fields, follow=True
    )


def flip(world, path=TWO, column="Valence"):
    edit_table(world.folder / path, lambda table: table.assign(**{column: 1 - table[column]}))


def with_texts_and_a_kit(folder):
    table = ratings_table().assign(text=lambda rows: "Said in " + rows["clip"])
    definition = """
        eula = "terms/EULA.md"
        data = { id = "clip", text = "text" }
        tracks = [{ slug = "v", kind = "regression", labels = "a.csv", targets = ["valence"] }]
        downloads = [{ name = "texts-to-read", path = "kit" }]
    """
    files = {"terms/EULA.md": "Terms", "LICENSE": "Free", "kit/a/b.py": "pass"}
    challenge_of(folder, definition, files | {"a.csv": table.to_csv(index=False)})
    return folder


@pytest.mark.parametrize(
    "write", [lambda folder: write_talk(folder, (2, 1, 2), 10), with_texts_and_a_kit]
)
def test_a_restored_folder_loads_as_the_same_challenge(db, tmp_path, write):
    folder = write(tmp_path / "mine")
    write_files(folder, {"notes.txt": "Not the site's business."})
    challenge, _ = load_folder(folder)
    shutil.rmtree(folder)
    with restored_folder(challenge.labels) as restored:
        assert load_folder(restored)[1][0] == "Nothing changed."
        assert not (restored / "notes.txt").exists()
    assert KeptFolder.objects.count() == 1 and not restored.exists()


def test_a_table_is_corrected_without_the_audio(db, tmp_path):
    world = World(small_bursts(tmp_path / "challenge", seconds=0.05))
    data = world.file()
    world.submit(world.captain(), data)
    [before] = world.entries()
    world.phase(cap=9)
    flip(world)
    truth = load_challenge(world.folder).track("two").score(data, "test").score
    shutil.rmtree(world.folder / world.source.definition.data.audio)
    assert "Track two: changed training labels" in send(world).text
    assert world.entries()[0]["score"] == before["score"]
    waiting = waiting_labels(world.challenge)
    old, new = (
        [file.stored for file in labels.files.all()] for labels in (world.challenge.labels, waiting)
    )
    assert old[0] != new[0] and old[1:] == new[1:] != []
    switch_labels(world.organizer, waiting)
    assert world.entries()[0]["score"] == round(truth, 4) != before["score"]
    assert world.phase().cap == 9


def test_a_correction_says_that_items_go_and_loses_no_audio_unnoticed(db, tmp_path):
    table = ratings_table()
    definition = """
        data = { id = "clip", audio = "audio" }
        tracks = [{ slug = "v", kind = "regression", labels = "a.csv", targets = ["valence"] }]
    """
    files = {f"audio/{clip}.wav": "sound" for clip in table["clip"][1:]}
    files |= {"EULA.md": "Terms", "a.csv": table.to_csv(index=False)}
    challenge_of(tmp_path, f'eula = "EULA.md"\n{definition}', files)
    world = World(tmp_path)

    def sent(rows):
        rows.to_csv(tmp_path / "a.csv", index=False)
        return send(world, "a.csv").text

    last = table["clip"].iloc[-1]
    assert "no file for 1 item" in sent(table.replace(last, "mistyped"))
    assert waiting_labels(world.challenge) is None
    assert "test split has 29 items in place of 30" in sent(table[:-1])
    assert "no file for 1 item" in sent(table)


def test_corrections_add_up_until_they_are_discarded(world):
    assert "nothing to review" in send(world).text
    flip(world)
    send(world, name="fixed.csv", path=TWO)
    flip(world, "labels/high_info.csv", "Awe")
    page = send(world, "labels/high_info.csv").text
    assert "Track two: changed" in page and "Track high: changed" in page
    discard_labels(world.organizer, waiting_labels(world.challenge))
    page = send(world, "labels/high_info.csv").text
    assert "Track two: changed" not in page and "Track high: changed" in page


def test_a_faulty_table_an_unknown_name_and_an_old_tab_change_nothing(world):
    seen = latest_folder(world.challenge).pk
    flip(world)
    assert "No table is called" in send(world, name="challenge.toml").text
    assert "No table is called" in send(world, name="..two_info.csv").text
    send(world)
    waiting = waiting_labels(world.challenge)
    flip(world)
    assert "have changed since you opened" in send(world, seen=seen).text
    pd.read_csv(world.folder / TWO).drop(columns="Arousal").to_csv(world.folder / TWO)
    assert "The table was refused" in send(world).text
    assert waiting_labels(world.challenge) == waiting


def test_a_challenge_of_an_earlier_release_says_what_to_do(world):
    KeptFolder.objects.all().delete()
    page = browser(world.organizer).get(f"{world.page}/console/data/").text
    assert "Load its folder once more" in page and "Check the table" not in page
    assert "Load its folder once more" in send(world).text
    assert world.reload().startswith("Nothing changed.")
    flip(world)
    assert "Review what it changes" in send(world).text


def test_the_definition_is_served_without_any_table(world):
    reply = browser(world.organizer).get(f"{world.page}/console/data/definition.zip")
    names = zipfile.ZipFile(io.BytesIO(reply.content)).namelist()
    assert "challenge.toml" in names and not any(name.endswith(".csv") for name in names)


def test_the_review_ranks_again_only_after_a_change(world, monkeypatch):
    world.submit(world.captain("First"))
    flip(world)
    send(world)
    work()
    client, page = browser(world.organizer), f"{world.page}/console/data/"
    assert "1 of 1 entries change" in client.get(page).text
    with monkeypatch.context() as patch:
        patch.delattr(review, "Ranker")
        assert "1 of 1 entries change" in client.get(page).text
    world.submit(world.captain("Second"))
    work()
    assert "2 of 2 entries change" in client.get(page).text


@pytest.mark.parametrize(("share", "part"), [(None, "whole test split"), (0.5, "private part")])
def test_the_review_names_its_part_and_foretells_the_combined_board(db, folder, share, part):
    world = World(redefine(folder, boards=[{"slug": "both", "tracks": ["two", "high"]}]))
    world.phase(private_share=share)
    for noise in (0.2, 0.6):
        user = world.captain()
        world.submit(user, track="two", noise=noise)
        world.submit(user, track="high", noise=0.4)
    flip(world)
    send(world)
    work()
    assert part in browser(world.organizer).get(f"{world.page}/console/data/").text
    waiting = waiting_labels(world.challenge)
    [moves] = [one for one in rank_moves(waiting) if one.subject.slug == "both" and one.entries]
    switch_labels(world.organizer, waiting)
    entries = world.entries(world.organizer, "both", board="final" if share else "live")
    foretold = [(new.rank, new.score, list(new.interval)) for _, new in moves.moved]
    assert foretold == [(entry["rank"], entry["score"], entry["interval"]) for entry in entries]
    assert all(old.score != new.score for old, new in moves.moved)
