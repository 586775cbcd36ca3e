import audmetric
import numpy as np
import pandas as pd
import pytest

from affectboard.demo.bursts import A_VB_CLIPS, A_VB_SPEAKERS, write_bursts
from affectboard_scoring import ChallengeError, Refusal, load_challenge
from affectboard_scoring.challenge.downloads import downloads
from affectboard_scoring.challenge.included import FIXTURES
from affectboard_scoring.challenge.overview import describe, media_note
from affectboard_scoring.data.answer_key import AnswerKey
from affectboard_scoring.data.manifest import Manifest
from affectboard_scoring.scorer.predictions import check_file
from affectboard_scoring.scorer.scorer import Scorer
from tests.support.corpora import edit_table, predictions, redefine, small_bursts
from tests.support.forms import frame


def fault(folder):
    with pytest.raises(ChallengeError) as caught:
        load_challenge(folder).verify()
    return str(caught.value)


def on_test_rows(**values):
    def edit(table):
        for name, value in values.items():
            table[name] = table[name].astype(object).mask(table.Split == "Test", value)

    return edit


def written(download, folder):
    for name, text in download.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return load_challenge(folder)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda d: d.update(titel="x"), "titel is unknown. Did you mean title?"),
        (
            lambda d: d["tracks"][1].update(cap=3),
            "tracks[2].cap is unknown. It belongs in another section",
        ),
        (lambda d: d.pop("slug"), "slug is missing"),
        (lambda d: d.update(slug="My Challenge"), "slug = 'My Challenge'"),
        (lambda d: d["tracks"][0].update(kind="ranking"), "'ranking' is none of"),
        (lambda d: d["tracks"][0].update(kind="laps"), "another package, install that"),
        (lambda d: d["tracks"][0].update(metrics=["laps"]), "another package, install that"),
        (lambda d: d["tracks"][0].update(metrics=["uar"]), ", not uar"),
        (lambda d: d["tracks"][0].update(ordered=True), "takes no ordered"),
        (
            lambda d: d["tracks"][1].update(slug="high"),
            "the track or board high stands more than once",
        ),
        (lambda d: d["phases"][1].update(cap=0), "phases[2].cap"),
        (lambda d: d["phases"][1].update(cap=True), "phases[2].cap"),
        (lambda d: d["phases"][1].update(closes="2030-01-01 12:00"), "needs a zone"),
        (
            lambda d: d["phases"][1].update(
                opens="2030-01-02 00:00 AoE", closes="2030-01-02 11:00 UTC"
            ),
            "closes before",
        ),
        (lambda d: d["phases"][0].update(private_share=0.5), "whose labels are withheld"),
        (lambda d: d.update(eula="../secret.md"), "inside the challenge folder"),
        (lambda d: d.update(eula="terms.md"), "terms.md does not exist"),
        (lambda d: d.update(description="labels/two_info.csv"), "holds labels"),
        (lambda d: d["data"].update(group="Talker"), "missing: Talker"),
    ],
)
def test_a_faulty_definition_is_named(folder, edit, expected):
    assert expected in fault(redefine(folder, edit))


@pytest.mark.parametrize(
    ("name", "edit", "expected"),
    [
        ("two", on_test_rows(Valence=None, Arousal=None), "the test labels are empty"),
        (
            "two",
            lambda table: table.drop(table.index[table.Split == "Val"][0]),
            "no labels for 1 validation item",
        ),
        ("two", on_test_rows(Arousal="high"), "column Arousal, 'high'"),
        ("two", lambda table: pd.concat([table, table[:1]]), "repeats an id"),
        ("two", lambda table: table.replace("Test", "Train"), "another split"),
        ("two", on_test_rows(Valence=-1, Arousal=-1), "like placeholders"),
        ("type", on_test_rows(Voc_Type="Sneeze"), "unknown classes: line"),
        ("high", lambda table: table.replace("Val", "Holdout"), "'Holdout'"),
        ("data", on_test_rows(Speaker=None), "Speaker is empty for 60 test items"),
    ],
)
def test_faulty_labels_are_named(folder, name, edit, expected):
    edit_table(folder / f"labels/{name}_info.csv", edit)
    assert expected in fault(folder)


def test_every_faulty_file_is_reported_at_once(folder):
    edit_table(folder / "labels/two_info.csv", on_test_rows(Arousal="x"))
    (folder / "labels/type_info.csv").unlink()
    assert all(name in fault(folder) for name in ("two_info.csv", "type_info.csv"))


def test_missing_labels_can_be_allowed(folder):
    edit_table(
        folder / "labels/two_info.csv",
        lambda table: table.assign(Valence=table.Valence.mask(table.index % 5 == 0)),
    )
    assert "missing_labels = true" in fault(folder)
    challenge = load_challenge(
        redefine(folder, lambda d: d["tracks"][1].update(missing_labels=True))
    )
    challenge.verify()
    assert challenge.track("two").score(
        predictions(challenge.track("two"), noise=0), "test"
    ).score == pytest.approx(1)


def test_a_missing_file_is_named_and_half_a_split_without_files_is_refused(tmp_path):
    (small_bursts(tmp_path, seconds=0.05) / "audio/wav/00007.wav").unlink()
    challenge = load_challenge(tmp_path)
    challenge.verify()
    assert "no file for 1 item: [00007]." in media_note(describe(challenge).missing_media)
    for file in filter(None, challenge.track("high").media_files("audio", "test")[::2]):
        file.unlink()
    assert "audio/wav has no file for" in fault(tmp_path)


def test_the_participants_copy_and_manifests_do_not_depend_on_what_is_secret(folder):
    def given():
        challenge = load_challenge(folder)
        return downloads(challenge)[0].files, [
            track.manifest("test").to_bytes() for track in challenge.tracks
        ]

    before = given()
    edit_table(folder / "labels/two_info.csv", on_test_rows(Valence=7.654321))
    edit_table(folder / "labels/type_info.csv", on_test_rows(Voc_Type="Cry"))
    edit_table(folder / "labels/data_info.csv", on_test_rows(Speaker="Planted", Country="Planted"))
    edit_table(
        folder / "labels/high_info.csv",
        lambda table: table.sort_values("Fear").assign(Secret=table.Awe),
    )
    assert given() == before


@pytest.mark.parametrize(
    ("name", "slug"), [("bursts", "type"), ("bursts", "culture"), ("talk", "affect")]
)
def test_the_participants_copy_checks_test_files_and_scores_validation(
    request, tmp_path, name, slug
):
    full = request.getfixturevalue(name)
    own, given = full.track(slug), written(downloads(full)[0], tmp_path).track(slug)
    assert given.check(predictions(own)).fingerprint == own.check(predictions(own)).fingerprint
    assert given.score(predictions(own, split="validation")) == own.score(
        predictions(own, split="validation")
    )
    with pytest.raises(ChallengeError, match="test labels are empty"):
        given.score(predictions(own), "test")


def test_stored_manifests_and_keys_give_the_same_result(bursts, talk):
    for track in (bursts.track("high"), bursts.track("type"), talk.track("affect")):
        manifest = Manifest.from_bytes(track.manifest("test").to_bytes())
        key = AnswerKey.from_bytes(track.answer_key("test").to_bytes())
        values = check_file(manifest, predictions(track)).values
        report = Scorer(track.spec, key).report(values, with_free=True)
        assert report == track.score(predictions(track), "test").report


def test_predictions_move_to_an_edition_that_dropped_an_item_but_not_back(bursts, folder):
    old = bursts.track("two")
    dropped = old.manifest("test").ids[3].as_py()
    for path in (folder / "labels").iterdir():
        edit_table(path, lambda table: table[table.File_ID != dropped])
    new, checked = load_challenge(folder).track("two"), old.check(predictions(old))
    assert np.array_equal(
        checked.moved_to(new.manifest("test")).values, np.delete(checked.values, 3, axis=1)
    )
    with pytest.raises(Refusal):
        new.check(predictions(new)).moved_to(old.manifest("test"))


def test_the_a_vb_definition_on_synthetic_data_of_its_size(tmp_path):
    corpus = write_bursts(tmp_path, A_VB_CLIPS, A_VB_SPEAKERS, seconds=None)
    challenge = load_challenge(FIXTURES / "a-vb-2022", data=corpus)
    challenge.verify()
    data = predictions(challenge.track("high"))
    both = frame(data.decode()).merge(pd.read_csv(corpus / "labels/high_info.csv"), on="File_ID")
    result = challenge.track("high").score(data, "test", by="country")
    expected = {
        name: audmetric.concordance_cc(both[f"{name}_y"], both[f"{name}_x"])
        for name in result.targets
    }
    assert (result.targets, result.items, result.groups) == (pytest.approx(expected), 19_815, 563)
    assert list(result.breakdown) == ["China", "South Africa", "United States", "Venezuela"]
    assert len(challenge.track("culture").kind.targets) == 40

    (corpus / "labels/data_info.csv").unlink()
    without = load_challenge(FIXTURES / "a-vb-2022", data=corpus).track("high").score(data, "test")
    assert (without.score, without.resampled, without.groups) == (
        pytest.approx(result.score),
        "items",
        19_815,
    )


def test_tracks_on_the_same_speakers_share_their_resamples(folder):
    redefine(folder, lambda d: d["tracks"].append(d["tracks"][1] | {"slug": "twin"}))
    challenge = load_challenge(folder)
    first, twin = challenge.tracks[1], challenge.track("twin")
    data = predictions(first)
    assert (first.score(data, "test").resamples == twin.score(data, "test").resamples).all()
