"""Downloads that wait for a phase, several test sets, and withheld validation labels."""

import shutil

from affectboard.challenges.exposure import most_revealed
from tests.support.languages import ITEMS, csv, table, write_languages
from tests.support.world import World, api, browser, hours, work

GERMAN = {"deu": "German"}
NEXT_YEAR = hours(24 * 365).replace(microsecond=0)


def names(listing):
    return sorted(file["name"] for file in listing)


def with_second_test_set(tmp_path, *phases):
    def edit(definition):
        definition["data"]["splits"] = {"late": "late"}
        definition["phases"] = [{"slug": "development", "split": "validation"}, *phases]

    folder = write_languages(tmp_path / "c", GERMAN, edit)
    (folder / "track_a/late").mkdir()
    labels = table("deu", "late", seed=77).assign(text="Synthetic")
    labels.to_csv(folder / "track_a/late/deu.csv", index=False)
    shutil.copytree(folder / "track_a/late", folder / "track_b/late")
    return World(folder)


def test_each_test_sets_texts_wait_for_a_phase_on_it(db, tmp_path):
    late = {"slug": "late", "split": "late", "opens": NEXT_YEAR, "tracks": ["a-deu"]}
    world = with_second_test_set(tmp_path, {"slug": "test"}, late)
    user, name = world.captain(), f"{world.slug}-texts-late.zip"

    def statuses(person):
        return {
            browser(person).get(f"{world.page}/data/{name}").status_code,
            api(person).get(f"{world.api}/files/{name}").status_code,
        }

    listing = api(user).get(f"{world.api}/files").json()
    assert names(listing["files"]) == [f"{world.slug}-labels.zip", f"{world.slug}-texts-test.zip"]
    assert [(one["name"], one["phase"]) for one in listing["waiting"]] == [(name, "late")]
    page = browser(user).get(f"{world.page}/data/").text
    assert "when the phase “Late” opens" in page and f"data/{name}" not in page
    assert (statuses(user), statuses(world.organizer)) == ({403}, {200})
    world.phase("late", opens=hours(-1))
    assert statuses(user) == {200}
    for phase in ("test", "late"):
        world.submit(user, csv("deu", split=phase), "a-deu", phase)
        assert world.used(user, "a-deu", phase) == 1


def test_a_baselines_files_wait_for_the_data_that_they_are_made_from(db, tmp_path):
    late = {"slug": "late", "split": "late", "opens": NEXT_YEAR}
    world = with_second_test_set(tmp_path, {"slug": "test"}, late)
    world.file = lambda seed, noise, track, split: csv(
        "deu", split=split.replace("validation", "dev")
    )
    made = {"features.npz": b"f", "weights.safetensors": b"w", "late.csv": csv("deu", split="late")}
    run = world.baseline(track="a-deu", **made)
    run.record["notes"] = ["deu_late_001 is silent"]
    run.save(update_fields=["record"])
    user = world.captain()

    def fetched(person):
        clients = {world.page: browser(person), world.api: api(person)}
        return {
            name
            for name in run.files
            for root, client in clients.items()
            if client.get(f"{root}/baselines/{run.pk}/files/{name}").status_code == 200
        }

    early = {"validation.csv", "weights.safetensors"}
    assert fetched(user) == early
    assert fetched(world.organizer) == early | {"features.npz"}
    (listing,) = api(user).get(f"{world.api}/baselines").json()
    assert (set(names(listing["files"])), names(listing["waiting"])) == (early, ["features.npz"])
    assert "deu_late_001" not in browser(user).get(run.get_absolute_url()).text
    world.phase("late", opens=hours(-1))
    assert fetched(user) == early | {"features.npz"}
    assert "deu_late_001" in browser(user).get(run.get_absolute_url()).text


def test_withheld_validation_labels_are_guarded_like_test_labels(db, tmp_path):
    def withhold(definition):
        definition["data"]["withheld"] = ["validation"]
        definition["phases"][0]["opens"] = NEXT_YEAR

    world = World(write_languages(tmp_path / "c", GERMAN, withhold))
    world.file = lambda seed, noise, track, split: csv(
        "deu", split=split.replace("validation", "dev")
    )
    run = world.baseline(track="a-deu", **{"explanation.json": b"{}"})
    user = world.captain()
    pages = browser(user)
    assert pages.get(f"{run.get_absolute_url()}explanation/").status_code == 403
    assert "affectboard score" not in pages.get(f"{world.page}/data/").text

    phase = world.phase("development", opens=hours(-1))
    assert pages.get(f"{run.get_absolute_url()}files/validation.csv").status_code == 404
    submission = world.submit(user, csv("deu", 1, "dev"), "a-deu", "development")
    work()
    shown = api(user).get(f"/api/v1/submissions/{submission.pk}").json()
    assert shown["score"] is not None and shown["attempts_left"] == 4
    assert shown["scores"][0]["targets"] == {}
    revealed, count = most_revealed(world.challenge, [phase])
    assert 0 < revealed <= count and count >= ITEMS
