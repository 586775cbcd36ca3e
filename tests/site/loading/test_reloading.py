"""A reload undoes nothing that the organizer meant to keep."""

import pytest

from affectboard.challenges.models import Challenge
from affectboard.loading.labels import switch_labels, waiting_labels
from tests.support.corpora import redefine
from tests.support.world import World, work


@pytest.mark.parametrize("in_folder", [False, True])
def test_overwriting_neither_opens_a_draft_nor_hides_an_open_challenge(db, folder, in_folder):
    world = World(redefine(folder, draft=in_folder))
    Challenge.objects.update(draft=not in_folder, title="Edited")
    world.reload(overwrite=True)
    assert world.challenge.draft is not in_folder
    assert world.challenge.title != "Edited"


def test_the_folder_opens_its_own_draft(db, folder):
    world = World(redefine(folder, draft=True))
    redefine(folder, draft=False)
    assert "draft goes from True to False" in world.reload()
    assert not world.challenge.draft


def test_a_track_added_to_a_running_challenge_keeps_its_title_figures_and_place(world):
    world.captain()
    figures = [{"system": "A system", "source": "A paper", "validation": 0.1, "test": 0.2}]

    def add(definition):
        added = {"slug": "more", "title": "One more", "published": figures}
        definition["tracks"].insert(0, definition["tracks"][0] | added)

    redefine(world.folder, add)
    world.reload()
    switch_labels(world.organizer, waiting_labels(world.challenge))
    first = world.challenge.tracks.first()
    assert (first.slug, first.title, first.published) == ("more", "One more", figures)
    assert world.reload().startswith("Nothing changed.")


def test_another_metric_is_no_change_of_the_labels(world, mail_to):
    user = world.captain()
    world.submit(user)
    redefine(world.folder, lambda definition: definition["tracks"][1].update(metrics=["rmse"]))
    said = world.reload()
    assert said.startswith("Track two: changed metrics. The new metrics wait")
    work()
    switch_labels(world.organizer, waiting_labels(world.challenge))
    assert world.challenge.label_versions.first().number == 1
    assert list(world.entries()[0]["metrics"]) == ["rmse"]
    assert "The metrics have changed" in mail_to(user.email)
    assert "corrected" not in mail_to(user.email)
    assert world.reload().startswith("Nothing changed.")
