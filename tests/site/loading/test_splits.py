"""Challenges whose splits are not the usual three, on synthetic data."""

import wave

import numpy as np
import pytest

from affectboard.challenges.exposure import exposure
from affectboard.challenges.stored import scorers
from affectboard.loading.labels import switch_labels, waiting_labels
from affectboard.training.runs import plan
from tests.support.world import World, load_folder

DEFINITION = """
slug = "sets"
title = "Several test sets"
eula = "EULA.md"
licence_mode = "online"

[[tracks]]
slug = "score"
kind = "regression"
labels = "{split}.csv"

[[phases]]
slug = "test"
"""
LATE = """
[[phases]]
slug = "late"
split = "late"

[data.splits]
late = "late"
"""
LATE_TRACK = """
[[phases]]
slug = "late"
tracks = ["more"]

[[tracks]]
slug = "more"
kind = "regression"
labels = "{split}.csv"
"""


def write_folder(folder, splits, more=""):
    (folder / "EULA.md").write_text("For research only.")
    (folder / "challenge.toml").write_text(DEFINITION + more)
    (folder / "audio").mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    for split in splits:
        ids = [f"{split}{number}" for number in range(20)]
        rows = [f"{name},{random.random():.3f}" for name in ids]
        (folder / f"{split}.csv").write_text("\n".join(["id,x", *rows]))
        for name in ids:
            with wave.open(str(folder / "audio" / f"{name}.wav"), "wb") as clip:
                clip.setparams((1, 2, 16_000, 0, "NONE", ""))
    return folder


@pytest.mark.parametrize("more", [LATE, LATE_TRACK], ids=["split", "track"])
def test_a_new_phase_waits_for_its_data(db, tmp_path, more):
    world = World(write_folder(tmp_path, ["train", "test"]))
    world.captain()

    write_folder(tmp_path, ["train", "test", "late"], more)
    assert "The phase late is not added yet" in world.reload()
    assert [phase.slug for phase in world.challenge.phases.all()] == ["test"]
    switch_labels(world.organizer, waiting_labels(world.challenge))
    assert "New phase: late." in world.reload()


@pytest.mark.parametrize(
    ("splits", "withheld"),
    [(["train", "validation", "test"], ["validation"]), (["train", "test"], [])],
)
def test_baselines_are_offered_without_validation_labels(db, tmp_path, splits, withheld):
    data = f'[data]\naudio = "audio"\nwithheld = {withheld}\n'
    world = World(write_folder(tmp_path, splits, data))
    systems = [system for _, system in plan(world.challenge, [], [])]
    assert systems == ["chance", "compare", "egemaps", "end2you", "fusion"]


def test_tracks_agree_on_which_of_their_shared_items_are_private(db, tmp_path):
    more = 'private_share = 0.5\n[[tracks]]\nslug = "b"\nkind = "regression"\n'
    write_folder(tmp_path, ["train", "test"], more + 'labels = "b/{split}.csv"\n')
    (tmp_path / "b").mkdir()
    for name in ("train.csv", "test.csv"):
        lines = (tmp_path / name).read_text().splitlines()
        (tmp_path / "b" / name).write_text("\n".join(lines[:13]))
    challenge = World(tmp_path).challenge
    assert "none of those in the private part" in exposure(challenge)
    phase = challenge.phases.get()
    for secret in range(20):
        phase.challenge.secret = str(secret)
        parts = (scorers(challenge.labels, track, phase) for track in challenge.tracks.all())
        whole, some = (part["private"].key for part in parts)
        names = [np.array(key.group_names.to_pylist()) for key in (whole, some)]
        assert whole.chosen.sum() == 10
        assert set(names[1][some.chosen]) == set(names[0][whole.chosen]) & set(names[1])


def test_a_cap_stays_until_its_labels_are_really_handed_out(db, tmp_path):
    phase = '[[phases]]\nslug = "dev"\nsplit = "validation"\n'
    splits = ["train", "dev", "test"]
    world = World(write_folder(tmp_path, splits, phase + '[data]\nwithheld = ["validation"]'))
    world.sign()
    write_folder(tmp_path, splits, phase)
    load_folder(tmp_path)
    assert world.challenge.phases.get(slug="dev").cap == 5
    switch_labels(world.organizer, waiting_labels(world.challenge))
    load_folder(tmp_path)
    assert world.challenge.phases.get(slug="dev").cap is None
