import shutil

import pytest

from tests.support.commands import command
from tests.support.corpora import edit_table, redefine
from tests.support.field import MAKERS, Field
from tests.support.world import World


def in_one_folder(name, root):
    field = Field(name, root)
    shutil.copytree(field.definition, field.corpus, dirs_exist_ok=True)
    redefine(field.corpus, licence_mode="online")
    return field


@pytest.mark.parametrize("name", MAKERS)
def test_each_example_loads_and_scores_a_submission(db, name, tmp_path):
    field = in_one_folder(name, tmp_path)
    world, run = World(field.corpus), field.runs[-1]
    world.submit(world.captain(), run.file.read_bytes(), run.track)
    (entry,) = world.entries(track=run.track, phase="test")
    assert entry["score"] == pytest.approx(run.score, abs=1e-3)
    assert world.reload().startswith("Nothing changed.")


def test_a_load_names_the_columns_that_nobody_gets(db, tmp_path):
    folder = in_one_folder("podcast", tmp_path).corpus
    assert "Nobody gets" not in command("load_challenge", folder, "--dry-run")
    edit_table(folder / "labels_consensus.csv", lambda rows: rows.assign(Words="so it is"))
    assert "Words in labels_consensus.csv" in command("load_challenge", folder)
