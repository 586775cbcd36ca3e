"""The inputs of a split on which teams' code runs reach no participant, by any road."""

import io
import zipfile

import pytest

from affectboard.challenges.seals import lift_seal
from affectboard.ending.copying import copy_challenge
from affectboard.loading import editing
from affectboard.publishing.results import publish_results
from affectboard.runtime.errors import Conflict
from affectboard_scoring import ChallengeError, load_challenge
from affectboard_scoring.challenge.overview.description import describe
from tests.support.corpora import redefine, small_bursts
from tests.support.forms import zipped
from tests.support.languages import csv, write_languages
from tests.support.world import World, api, browser

VALIDATION = {"slug": "validation", "split": "validation"}
CODE = {"slug": "test", "takes": "code"}
CLIPS = "demo-bursts-audio-test.zip"


@pytest.fixture(autouse=True)
def an_engine_is_named(settings):
    settings.ENGINE = "podman"


@pytest.fixture
def folder(tmp_path):
    return small_bursts(tmp_path / "challenge", seconds=0.02, phases=[VALIDATION, CODE])


def gets(world, user, name=CLIPS):
    replies = (
        browser(user).get(f"{world.page}/data/{name}"),
        api(user).get(f"{world.api}/files/{name}"),
    )
    [status] = {reply.status_code for reply in replies}
    return status == 200


def test_no_download_template_or_baseline_file_holds_the_inputs(world):
    user = world.captain()
    assert not gets(world, user) and gets(world, world.organizer)
    listing = api(user).get(f"{world.api}/files").json()
    assert [one["name"] for one in listing["waiting"]] == [CLIPS]
    clips = {
        f"{id_.strip('[]')}.wav" for id_ in world.source.track("two").manifest("test").ids.tolist()
    }
    for file in listing["files"]:
        content = b"".join(api(user).get(f"{world.api}/files/{file['name']}").streaming_content)
        names = zipfile.ZipFile(io.BytesIO(content)).namelist()
        assert not clips & {name.rpartition("/")[2] for name in names}
    assert "Participants do not get it" in browser(user).get(f"{world.page}/data/").text
    template = f"{world.api}/tracks/two/template?phase=test"
    assert [api(one).get(template).status_code for one in (user, world.organizer)] == [409, 200]
    run = world.baseline(**{"features.npz": b"f", "weights.safetensors": b"w"})
    for name, status in (("features.npz", 403), ("test.csv", 404), ("weights.safetensors", 200)):
        assert browser(user).get(f"{run.get_absolute_url()}files/{name}").status_code == status


def test_prediction_files_are_refused_and_cost_nothing(world):
    user = world.captain()
    archive = zipped({"two.csv": world.file()})
    replies = [
        world.post(api(user), world.file(), route=route) for route in ("checks", "submissions")
    ]
    for route in ("checks", "submissions"):
        replies.append(
            api(user).post(f"{world.api}/archives/{route}", {"file": io.BytesIO(archive)})
        )
    assert {(one.status_code, one.json()["code"]) for one in replies} == {(409, "takes_code")}
    assert "--phase validation" in replies[0].json()["detail"]
    assert world.used(user) == 0
    assert world.submit(user, phase="validation")


def test_a_check_does_not_confirm_a_guess_at_a_sealed_id(db, tmp_path):
    phases = [VALIDATION, CODE]
    world = World(
        write_languages(tmp_path / "c", {"deu": "German"}, lambda d: d.update(phases=phases))
    )
    user = world.captain()
    assert not gets(world, user, f"{world.slug}-texts-test.zip")
    reply = world.post(api(user), csv("deu", split="test"), "a-deu", "checks", phase="validation")
    assert reply.status_code == 422 and "test split" not in reply.text


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"phases": [CODE, {"slug": "later", "post_challenge": True}]}, 'takes = "code" too'),
        ({"downloads": [{"name": "audio-test", "waits": False}]}, "Remove the download"),
        ({"downloads": [{"name": "audio-test", "phase": "validation"}]}, "Remove the download"),
        ({"phases": [{"slug": "test", "shows_run_time": True}]}, "only a phase that takes code"),
    ],
)
def test_a_folder_that_contradicts_itself_is_refused(tmp_path, changes, remedy):
    folder = redefine(small_bursts(tmp_path, phases=[VALIDATION, CODE]), **changes)
    with pytest.raises(ChallengeError, match=remedy):
        load_challenge(folder)


def test_no_edit_or_reload_releases_them(world):
    user = world.captain()
    with pytest.raises(Conflict, match="Let it take code too"):
        editing.edit_phase(world.organizer, world.challenge, None, slug="more", title="More")
    with pytest.raises(Conflict, match="Publish its results first"):
        lift_seal(world.organizer, world.challenge, "test")
    editing.edit_phase(
        world.organizer, world.challenge, None, slug="more", title="More", takes="code"
    )
    world.phase(takes="files")
    assert world.phase("more").takes == "files"
    redefine(world.folder, phases=[VALIDATION, {"slug": "test"}])
    assert "still kept back" in world.reload(overwrite=True)
    assert not gets(world, user)
    assert "not released the inputs" in world.post(api(user), world.file()).text
    copy, _ = copy_challenge(None, world.challenge, "next", "Next", move_dates=False)
    assert copy.sealed_splits == ["test"]
    lift_seal(world.organizer, world.challenge, "test")
    assert gets(world, user)


def test_new_data_cannot_put_them_among_the_training_data(db, folder):
    phases = [VALIDATION | {"takes": "code"}]
    redefine(folder, lambda table: table["data"].update(withheld=["validation"]), phases=phases)
    world = World(folder)
    redefine(folder, lambda table: table["data"].pop("withheld"))
    with pytest.raises(Conflict, match="would hand out the validation split"):
        world.reload()


def test_they_stay_back_after_the_results_until_an_organizer_says_otherwise(world):
    user = world.captain()
    publish_results(world.organizer, world.phase())
    later = {"slug": "later", "title": "Later", "post_challenge": True}
    with pytest.raises(Conflict, match="or first release them"):
        editing.edit_phase(world.organizer, world.challenge, None, **later)
    assert not gets(world, user)
    lift_seal(world.organizer, world.challenge, "test")
    editing.edit_phase(world.organizer, world.challenge, None, **later)
    assert gets(world, user)


def test_an_organizers_own_download_is_kept_back_if_it_may_hold_them(db, folder):
    (folder / "notes.txt").write_text("Synthetic")
    own = [
        {"name": "all", "path": "audio"},
        {"name": "late", "path": "notes.txt", "phase": "test"},
        {"name": "notes", "path": "notes.txt"},
    ]
    world = World(redefine(folder, downloads=own))
    user = world.captain()
    got = [gets(world, user, f"{world.slug}-{one['name']}.zip") for one in own]
    assert got == [False, False, True]
    told = describe(load_challenge(folder)).downloads  # as `affectboard check` prints them
    assert {one.name for one in told if "takes code" in one.released} == {
        "audio-test",
        "all",
        "late",
    }
    assert "do not get demo-bursts-all.zip" in world.reload()


def test_so_is_one_with_a_table_of_their_features_or_a_link_to_them(db, folder):
    track = load_challenge(folder).track("two")
    ids = [one for split in track.splits for one in track.manifest(split).ids.tolist()]
    (folder / "features").mkdir()
    rows = "".join(f"{one},{number % 7}\n" for number, one in enumerate(ids))
    (folder / "features/pitch.csv").write_text(f"File_ID,pitch\n{rows}")
    (folder / "sample.wav").symlink_to(track.media_files("audio", "test")[0])
    own = [{"name": "tables", "path": "features"}, {"name": "sample", "path": "sample.wav"}]
    features = {"pitch": "features/pitch.csv"}
    world = World(
        redefine(folder, lambda one: one["data"].update(features=features), downloads=own)
    )
    user = world.captain()
    assert [gets(world, user, f"{world.slug}-{one['name']}.zip") for one in own] == [False, False]


def test_organizers_are_warned_if_the_inputs_were_handed_out_before(db, folder):
    world = World(redefine(folder, phases=[{"slug": "test"}]))
    user = world.captain()
    assert gets(world, user)
    redefine(folder, phases=[CODE])
    assert "1 participant has downloaded them" in world.reload()
    assert not gets(world, user)


@pytest.mark.slow
@pytest.mark.thorough
def test_a_copy_warns_if_its_source_handed_the_inputs_out(world):
    def notes(slug):
        return " ".join(copy_challenge(None, world.challenge, slug, slug, move_dates=False)[1])

    user = world.captain()
    publish_results(world.organizer, world.phase())
    lift_seal(world.organizer, world.challenge, "test")
    assert "blinds nobody" not in notes("before")
    assert gets(world, user)
    assert "blinds nobody" in notes("after")
