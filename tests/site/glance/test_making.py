"""What the job finds, for each kind and layout, and how it fails."""

import shutil
import wave

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from django.utils.html import escape

from affectboard.celery import SCORING, SIDE
from affectboard.demo.talk import write_talk
from affectboard.glance import mapping
from affectboard.glance.distributions import Target, correlations
from affectboard.glance.models import Glance, TrackGlance
from affectboard.runtime import storage
from affectboard.runtime.sweeps import sweep
from affectboard_scoring.data.labels import Labels
from tests.support.corpora import edit_table, redefine
from tests.support.field import MAKERS, Field
from tests.support.glances import bursts_with, glance_of, make_glances
from tests.support.world import World, browser


def example(name, root):
    field = Field(name, root)
    shutil.copytree(field.definition, field.corpus, dirs_exist_ok=True)
    return World(redefine(field.corpus, licence_mode="online"))


def numbers(count):
    return [Target(place, f"label {place}", [], yes_or_no=False) for place in range(count)]


def map_of(targets, values):
    return mapping.label_map(mapping.draw_sample(targets, Labels.of_items(values)))


@pytest.mark.parametrize("name", MAKERS)
def test_each_example_gets_its_counts_a_map_and_items(db, name, tmp_path):
    world = example(name, tmp_path)
    client = browser(world.organizer)
    for track in world.source.tracks:
        found = glance_of(world, track.slug)
        assert found, Glance.objects.get().error
        sizes = [len(track.item_list.of(split).ids) for split in track.splits]
        assert found.counts(True)[1][0] == ["Items", *sizes, sum(sizes)]
        assert 0 < len(found.facts.map.x) <= sizes[0]
        assert 'id="map"' in client.get(f"{world.page}/tracks/{track.slug}/glance/").text
        assert 'id="item"' in client.get(f"{world.page}/glance/{found.pk}/0/").text


def test_the_table_and_distributions_agree_with_the_folder(db, tmp_path):
    folder = bursts_with(tmp_path / "challenge", seconds=0.1)
    world = World(folder)
    found = glance_of(world)
    items = pd.read_csv(folder / "labels/data_info.csv").query("Split == 'Train'")
    rows = {title: cells for title, *cells in found.counts(True)[1]}
    assert rows["Speaker (distinct)"] == [8, 5, "withheld", "n/a"]
    for country, speakers in items.groupby("Country").Speaker.nunique().items():
        assert rows[f"Country: {country}"][::2] == [speakers, "withheld"]
    seconds = 0
    for path in world.source.track("two").media_files("audio", "train"):
        with wave.open(str(path)) as clip:
            seconds += clip.getnframes() / clip.getframerate()
    assert found.facts.splits[0].seconds == pytest.approx(seconds)
    two = pd.read_csv(folder / "labels/two_info.csv").query("Split == 'Train'")
    number = found.facts.numbers[0]
    assert number.spreads[0].mean == pytest.approx(two[number.name].mean())
    assert [spread.split for spread in number.spreads] == ["train", "validation"]
    types = pd.read_csv(folder / "labels/type_info.csv").query("Split == 'Train'").iloc[:, -1]
    tallies = glance_of(world, "type").facts.choices[0].tallies
    assert {one.name: one.counts["train"] for one in tallies} == dict(types.value_counts())


def test_nothing_that_is_stored_depends_on_what_is_withheld(db, tmp_path):
    folder = bursts_with(tmp_path / "challenge")
    redefine(folder, lambda definition: definition["data"].update(withheld=["validation"]))
    world = World(folder)
    make_glances()
    before = list(TrackGlance.objects.order_by("slug").values_list("facts", "items"))
    old = Glance.objects.get()

    def change(column, edit):
        return lambda t: t.assign(**{column: t[column].where(t.Split == "Train", edit(t[column]))})

    edit_table(folder / "labels/two_info.csv", change("Valence", lambda cells: cells / 2))
    edit_table(folder / "labels/data_info.csv", change("Country", lambda cells: "Elsewhere"))
    edit_table(folder / "labels/data_info.csv", change("Speaker", lambda cells: cells + "b"))
    world.reload()
    make_glances()
    assert Glance.objects.get().labels == world.challenge.labels != old.labels
    assert list(TrackGlance.objects.order_by("slug").values_list("facts", "items")) == before


def test_recordings_have_their_time_and_their_transcripts(db, tmp_path):
    world = World(write_talk(tmp_path / "talk"))
    track = world.source.tracks[0]
    found = glance_of(world, track.slug)
    frames = track.labels_of("train").frames.sum()
    assert found.facts.splits[0].seconds == pytest.approx(frames * track.kind.options.step)
    words = track.media_files("transcripts", "train")[0].read_text().splitlines()[0]
    assert escape(words) in browser(world.organizer).get(f"{world.page}/glance/{found.pk}/0/").text


def test_one_unreadable_recording_leaves_the_duration_unknown(db, tmp_path):
    folder = bursts_with(tmp_path / "challenge", ["two"], seconds=0.1)
    world = World(folder)
    world.source.track("two").media_files("audio", "train")[3].write_bytes(b"no sound")
    world.reload()
    _, train, validation, _, total = glance_of(world).counts(True)[1][1]
    assert (train, validation[:5], total) == ("unknown", "0:00:", "n/a")


def test_correlations_use_the_rows_that_have_both_labels():
    random = np.random.default_rng(0)
    values = 1e6 + random.normal(size=(4, 200)).cumsum(axis=0)
    values[3] = 0.1
    values[random.random(values.shape) < 0.3] = np.nan
    found = np.array(correlations(numbers(4), values).rows, dtype=float)
    np.testing.assert_allclose(found, pd.DataFrame(values.T).corr(), atol=1e-4)


def test_the_map_is_seeded_and_keeps_like_items_together(monkeypatch):
    monkeypatch.setattr(mapping, "MOST_POINTS", 60)
    random = np.random.default_rng(0)
    values = np.eye(3)[:, random.integers(3, size=200)] + random.random((3, 200)) / 5
    drawn = map_of(numbers(3), values)
    assert (drawn, len(drawn.x), drawn.out_of) == (map_of(numbers(3), values), 60, 200)
    points = np.column_stack([drawn.x, drawn.y])
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]
    assert np.array(drawn.groups)[nearest].tolist() == drawn.groups


@pytest.mark.parametrize("items", [1, 2, 3, 12])
@pytest.mark.parametrize("targets", [1, 2, 3])
def test_few_items_with_equal_labels_get_a_map(items, targets):
    drawn = map_of(numbers(targets), np.full((targets, items), 0.5))
    assert len(drawn.x) == items
    assert all(0 <= place <= 1000 for place in drawn.x + drawn.y)


def test_a_thousand_classes_get_a_short_legend():
    target = Target(0, "Word", [f"word {number}" for number in range(1000)], yes_or_no=False)
    drawn = map_of([target], np.arange(3000.0)[None] % 1000)
    assert (len(drawn.x), len(drawn.legend), drawn.legend[-1]) == (2000, 10, "All others")


def test_the_page_says_how_far_the_job_is_and_an_organizer_can_try_again(db, tmp_path):
    world = World(bursts_with(tmp_path / "challenge", ["two"]))
    visitor, organizer, page = browser(), browser(world.organizer), f"{world.page}/glance/"
    assert not any("lance" in repr(chore) for chore in sweep([SCORING]))
    assert "No worker is running" in visitor.get(page).text
    sweep([SIDE])[0].do()
    Glance.claim(Glance.objects.get().pk).held().update(stage="counting")
    assert "Counting." in visitor.get(page).text
    Glance.objects.update(due_at=timezone.now())  # its process has died
    assert "waiting to be made" in visitor.get(page).text

    stored = world.challenge.labels.files.first().stored
    whole = storage.read(stored)
    storage.put(stored, b"damaged")
    make_glances()
    storage.put(stored, whole)
    assert "could not be made" in visitor.get(page).text
    assert "not a zip" not in visitor.get(page).text
    assert "not a zip" in organizer.get(page).text
    again = f"{world.page}/console/glance/again/"
    assert [organizer.post(again).status_code for _ in range(2)] == [302, 409]
    make_glances()
    assert "Counts by split" in visitor.get(page).text
