"""Which run of a system stands on the boards."""

import pytest

from affectboard.challenges.changes import locked
from affectboard.training.runs import described, register
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from tests.support.world import browser, work


def trial(world, **options):
    """A weak run with these options, as training would leave it."""
    run = world.baseline("compare", noise=0.9)
    run.submissions.all().delete()
    vars(run).update(described(SYSTEMS["egemaps"], Options(**options)), current=False)
    run.save()
    with locked(world.challenge):
        register(run)
    return run


def official(world):
    return next(entry for entry in world.entries() if entry["official"])


@pytest.mark.parametrize("options", [{"epochs": 1}, {"seeds": 1}, {"short": True}])
def test_only_a_full_recipe_displaces_one(world, options):
    world.baseline(noise=0.1)
    before = official(world)
    trial(world, **options)
    assert official(world) == before
    world.baseline(noise=0.3)
    assert official(world)["score"] < before["score"]


def test_an_organizer_chooses_the_run_that_stands_and_the_board_marks_it(world):
    full = world.baseline(noise=0.1)
    run, console = trial(world, epochs=1), f"{world.page}/console/baselines/"
    assert browser(world.captain()).post(console, {"choose": run.pk}).status_code == 403
    page = browser(world.organizer).post(console, {"choose": run.pk}, follow=True)
    assert "on the boards, by choice" in page.text
    work()
    assert official(world)["name"] == "eGeMAPS (1 epoch)"
    with locked(world.challenge):
        register(full)  # as a later run_baselines does, on finding it already trained
    assert official(world)["name"] == "eGeMAPS (1 epoch)"


def test_a_board_and_its_pages_outlive_a_system_that_is_removed(world, monkeypatch):
    run = world.baseline()
    others = {name: system for name, system in SYSTEMS.built_in.items() if name != "egemaps"}
    monkeypatch.setattr(SYSTEMS, "built_in", others)
    world.submit(world.captain())
    assert official(world)["name"] == "eGeMAPS"
    for page in ("baselines/", f"baselines/{run.pk}/", "console/baselines/"):
        assert "eGeMAPS" in browser(world.organizer).get(f"{world.page}/{page}").text
