"""Which file of an archive goes to which track, and what participants are told to send."""

import gzip
import io

import pytest

from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.scorer.archives import packed, sort_archive
from affectboard_scoring.scorer.instructions import instructions
from affectboard_scoring.scorer.predictions import check_file, template
from tests.support.corpora import predictions, small_bursts
from tests.support.forms import frame, zipped
from tests.support.languages import EXAMPLE, archive, csv, table, write_languages


def manifests_of(challenge):
    return {track.slug: track.manifest("test") for track in challenge.tracks}


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    return manifests_of(load_challenge(write_languages(tmp_path_factory.mktemp("a") / "c")))


def sorted_names(manifests, files):
    found = sort_archive(manifests, zipped(files))
    return {slug: [one.name for one in own] for slug, own in found.by_track.items()}, found.unused


def test_names_decide_between_tracks_with_the_same_ids_and_columns(manifests):
    names = ["run/track_a/pred_deu.csv", "B_deu.csv", "a-deu_old.csv", "german.csv"]
    taken, unused = sorted_names(
        manifests, dict.fromkeys(names, csv("deu")) | {"x.csv": "a,b\n1,2"}
    )
    assert taken == {"a-deu": names[:1], "b-deu": names[1:2]}
    assert unused == [(names[2], ["a-deu"]), (names[3], ["a-deu", "b-deu"]), ("x.csv", [])]


def test_one_track_does_not_pick_a_like_tracks_file_from_an_archive(manifests):
    with pytest.raises(Refusal, match="3 files that could be the table"):
        check_file(manifests["a-deu"], archive(task="b"))


def test_ids_decide_where_they_can(manifests):
    only_a = {slug: one for slug, one in manifests.items() if slug.startswith("a")}
    taken, unused = sorted_names(only_a, {"1.csv": csv("rus"), "2.csv": csv("deu")})
    assert (taken, unused) == ({"a-deu": ["2.csv"], "a-rus": ["1.csv"]}, [])


def test_a_faulty_file_stays_with_the_track_that_it_is_called_after(manifests):
    only_a = {slug: one for slug, one in manifests.items() if slug.startswith("a")}
    taken, _ = sorted_names(only_a, {"a-deu.csv": "no,such\n1,2", "older.csv": csv("deu")})
    assert taken == {"a-deu": ["a-deu.csv"]}


def test_workbooks_parquet_and_gzip_inside_give_the_values_of_the_csv(manifests):
    table("deu").to_excel(workbook := io.BytesIO(), index=False)
    files = {
        "a-deu.xlsx": workbook.getvalue(),
        "a-esp.parquet": table("esp").to_parquet(),
        "a-rus.gz": gzip.compress(csv("rus")),
    }
    found = sort_archive(manifests, zipped(files))
    assert list(found.by_track) == ["a-deu", "a-esp", "a-rus"]
    for slug, own in found.by_track.items():
        clean = check_file(manifests[slug], csv(slug[2:])).fingerprint
        assert check_file(manifests[slug], packed(own)).fingerprint == clean
        assert check_file(manifests[slug], zipped(files)).fingerprint == clean


def test_a_wide_table_serves_each_track_that_has_columns_in_it(tmp_path):
    challenge = load_challenge(small_bursts(tmp_path / "c"))
    two, high = (frame(predictions(challenge.track(slug)).decode()) for slug in ("two", "high"))
    wide = two.merge(high).to_csv(index=False).encode()
    assert set(sort_archive(manifests_of(challenge), wide).by_track) == {"two", "high"}


def test_far_too_many_tables_are_refused(manifests):
    with pytest.raises(Refusal, match="limit of 106 tables"):
        sort_archive(manifests, zipped({f"{n}.csv": "a" for n in range(107)}))


@pytest.mark.parametrize(
    ("example", "track", "said"),
    [
        ("detection", "humour", ["coach, segment, start together", "a score on any scale"]),
        ("listening-test", "mos", ["header may be left out", "Under mos, give a number"]),
        ("multitask", "multitask", ["give a number", "one of these classes"]),
        ("stress", "stress", ["every 0.5 s, with times in milliseconds", "folder for each"]),
        ("video-frames", "expr", ["counting from 0", "needs no frame numbers"]),
        ("video-frames", "au", ["1 for yes"]),
    ],
)
def test_instructions_fit_the_kind_and_layout(shared, example, track, said):
    challenge = load_challenge(
        EXAMPLE.with_name(example), data=shared / "field" / example / "corpus"
    )
    manifest = challenge.track(track).manifest("test")
    told = instructions(manifest)
    assert told.header == template(manifest).splitlines()[0]
    text = " ".join([told.rows, *told.cells, *told.other_forms])
    assert [words for words in said if words not in text] == []
