"""Sealed inputs that another split has too would go out with that split."""

import pandas as pd
import pytest

from affectboard.challenges.releases import releases
from affectboard.challenges.seals import lift_seal
from affectboard.loading import editing
from affectboard.publishing.results import publish_results
from affectboard.runtime.errors import Conflict
from affectboard_scoring import ChallengeError, load_challenge
from affectboard_scoring.challenge.overview import require_ready
from tests.support.code_zips import TAKES_CODE, VALIDATION
from tests.support.corpora import edit_table, redefine, small_bursts
from tests.support.languages import write_languages
from tests.support.world import World


@pytest.fixture(autouse=True)
def an_engine_is_named(settings):
    settings.ENGINE = "podman"


@pytest.fixture
def folder(tmp_path):
    return small_bursts(tmp_path / "challenge", seconds=0.02, phases=[VALIDATION, TAKES_CODE])


def share_a_clip(folder, split, link="symlink_to"):
    track = load_challenge(folder).track("two")
    clip, other = (track.media_files("audio", one)[0] for one in ("test", split))
    other.unlink()
    getattr(other, link)(clip)
    return other.name


def withhold_validation(folder, takes):
    phases = [VALIDATION | {"takes": takes}, TAKES_CODE]
    redefine(folder, lambda one: one["data"].update(withheld=["validation"]), phases=phases)


@pytest.mark.parametrize(
    ("split", "link"), [("train", "symlink_to"), ("validation", "hardlink_to")]
)
def test_a_folder_is_refused_with_the_files_name(folder, split, link):
    name = share_a_clip(folder, split, link)
    if split == "validation":
        withhold_validation(folder, "files")
    with pytest.raises(ChallengeError, match=f"with the {split} split: wav/{name}. Keep each"):
        require_ready(load_challenge(folder))


def test_so_is_one_in_which_another_track_trains_on_them(folder):
    def own_items(definition):
        definition["tracks"][1]["data"] = {"items": "labels/two_info.csv", "details": "other.csv"}

    def move_first(table):
        return table.assign(Split=table.Split.mask(table.index == 0, "Train"))

    ids = pd.read_csv(folder / "labels/data_info.csv")
    move_first(ids).assign(Speaker=ids.File_ID).to_csv(folder / "other.csv", index=False)
    edit_table(folder / "labels/two_info.csv", move_first)
    (folder / "pitch.csv").write_text(ids[["File_ID"]].assign(pitch=1.5).to_csv(index=False))
    redefine(folder, lambda one: one["data"].update(features={"pitch": "pitch.csv"}))
    with pytest.raises(ChallengeError, match=r"wav/00001.wav(?s:.*)00001\] in pitch.csv"):
        require_ready(load_challenge(redefine(folder, own_items)))


def test_a_text_counts_unless_it_is_short_enough_to_recur_by_chance(tmp_path):
    folder = write_languages(tmp_path / "c", {"deu": "German"}, phases=[VALIDATION, TAKES_CODE])

    def share(text):
        def edit(table):
            table.loc[0, ["id", "text"]] = "both", text

        for path in ("track_a/test/deu.csv", "track_b/train/deu.csv"):
            edit_table(folder / path, edit)
        require_ready(load_challenge(folder))

    share("Yes.")
    with pytest.raises(ChallengeError, match="with the train split: the text of both"):
        share("A synthetic text that is long enough to be one item's own.")


def test_the_console_cannot_seal_such_a_split(db, folder):
    share_a_clip(folder, "train")
    world = World(redefine(folder, phases=[{"slug": "test"}]))
    with pytest.raises(Conflict, match="participants need demo-bursts-audio"):
        editing.edit_phase(world.organizer, world.challenge, world.phase().pk, takes="code")
    assert not world.phase().takes_code


def test_new_data_cannot_share_them_while_the_seal_outlasts_its_phase(db, folder):
    world = World(folder)
    share_a_clip(redefine(folder, phases=[VALIDATION]), "train")
    with pytest.raises(Conflict, match="participants need demo-bursts-audio"):
        world.reload()


def test_two_sealed_splits_may_share_them_and_are_released_together(db, folder):
    share_a_clip(folder, "validation")
    withhold_validation(folder, "code")
    world = World(folder)
    kept_back = []
    for split in ("validation", "test"):
        publish_results(world.organizer, world.phase(split))
        lift_seal(world.organizer, world.challenge, split)
        kept_back.append(sum(one.sealed for one in releases(world.challenge)))
    assert kept_back == [2, 0]
