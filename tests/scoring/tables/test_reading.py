import csv
import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affectboard_scoring import ChallengeError, Refusal, load_challenge
from tests.support.corpora import edit_table, predictions
from tests.support.forms import COMMON, RARE, frame, saved, zipped

FORMS = COMMON | RARE


@pytest.fixture
def high(bursts):
    return bursts.track("high")


@pytest.fixture
def text(high):
    return predictions(high).decode()


def refusal(track, data, split="test"):
    with pytest.raises(Refusal) as caught:
        track.check(data.encode() if isinstance(data, str) else data, split)
    assert not isinstance(caught.value, ChallengeError)
    return caught.value


def codes(refused):
    return [problem.code for problem in refused.problems]


def with_cell(text, line, column, value):
    rows = list(csv.reader(io.StringIO(text)))
    rows[line - 1][rows[0].index(column)] = value
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows(rows)
    return stream.getvalue()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("slug", ["high", "culture", "type"])
def test_every_form_gives_the_clean_files_values(bursts, slug, form):
    track = bursts.track(slug)
    clean = predictions(track)
    assert track.check(FORMS[form](clean.decode())).fingerprint == track.check(clean).fingerprint


def test_paths_open_files_and_data_frames_are_read_alike(high, text, tmp_path):
    (path := tmp_path / "run.csv").write_text(text)
    table = frame(text)
    numbered = table.assign(File_ID=table.File_ID.str.strip("[]").astype(int))
    sources = [path, str(path), tmp_path, io.StringIO(text), io.BytesIO(text.encode())]
    sources += [
        table,
        table.set_index("File_ID"),
        table.set_index("File_ID").rename_axis(None),
        numbered,
        table.astype(object),
    ]
    assert {high.check(source).fingerprint for source in sources} == {
        high.check(text.encode()).fingerprint
    }
    table.loc[3, "Fear"] = np.nan
    assert "row 4, column Fear" in str(refusal(high, table))


def test_a_series_with_its_ids_in_the_index(bursts):
    track, clean = bursts.track("type"), predictions(bursts.track("type"))
    assert (
        track.check(frame(clean.decode()).set_index("File_ID").Voc_Type).fingerprint
        == track.check(clean).fingerprint
    )
    with pytest.raises(TypeError, match="not dict"):
        track.check({})


def test_one_wide_file_serves_several_tracks(bursts):
    tracks = [bursts.track(slug) for slug in ("high", "two", "type")]
    first, second, third = (frame(predictions(track).decode()) for track in tracks)
    wide = saved(first.merge(second).merge(third))
    assert [track.check(wide).fingerprint for track in tracks] == [
        track.check(predictions(track)).fingerprint for track in tracks
    ]


def test_classes_and_a_vbs_own_spelling_of_countries(bursts):
    for slug, respell in (
        ("type", str.upper),
        ("culture", lambda text: text.replace("South Africa", "SouthAfrica")),
    ):
        track, clean = bursts.track(slug), predictions(bursts.track(slug))
        assert (
            track.check(respell(clean.decode()).encode()).fingerprint
            == track.check(clean).fingerprint
        )


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("", "empty_value"),
        ("  ", "empty_value"),
        ("high", "not_a_number"),
        ("50%", "not_a_number"),
        ("#DIV/0!", "not_a_number"),
        ("tensor(0.5)", "not_a_number"),
        ("1.234,5", "not_a_number"),
        ("0,5", "unclear_comma"),
        ("nan", "not_finite"),
        ("-inf", "not_finite"),
        ("1e999", "not_finite"),
        ("3e30", "absurd_value"),
    ],
)
def test_a_faulty_cell_is_named_by_line_and_column(high, text, value, code):
    refused = refusal(
        high,
        "A title\n\n" + with_cell(text, 9, "Fear", value).replace("\n", "\n\n,,,,,,,,,,\n \n", 2),
    )
    assert codes(refused) == [code]
    assert "line 17, column Fear" in str(refused)


@pytest.mark.parametrize("value", ["\u22120.5", "-5e-1", " -.5 ", "'-0.5'", "\uff0d\uff10.\uff15"])
def test_numbers_as_people_type_them(high, text, value):
    assert high.check(with_cell(text, 2, "Awe", value).encode()).values[0, 0] == -0.5


def test_all_problems_come_at_once(high, text):
    lines = (
        with_cell(with_cell(text, 5, "Awe", ""), 6, "Horror", "oops")
        .replace("Fear", "Angst")
        .splitlines()
    )
    missing_id, repeated_id = lines[1][:7], lines[2][:7]
    lines[1] = lines[2]
    refused = refusal(high, "\n".join([*lines, "[99999]" + ",0" * 10, "a,b"]))
    assert set(codes(refused)) == {
        "missing_column",
        "uneven_lines",
        "missing_id",
        "unknown_id",
        "repeated_id",
        "empty_value",
        "not_a_number",
    }
    for expected in (
        "Fear",
        missing_id,
        f"line 3 repeats line 2, '{repeated_id}'",
        "line 62, '[99999]'",
        "line 63 has 2",
    ):
        assert expected in str(refused)


def test_many_faults_give_a_count_and_a_few_examples(high, text):
    (problem,) = refusal(high, saved(frame(text).assign(Awe="x", Fear="y"))).problems
    assert (problem.count, len(problem.examples)) == (120, 5)
    assert "column Fear" in str(problem)


def test_files_for_another_track_or_split_say_which(bursts, high):
    assert "for the validation split" in str(refusal(high, predictions(high, split="validation")))
    assert "track 'two'" in str(refusal(high, predictions(bursts.track("two"))))
    both = predictions(high) + predictions(high, split="validation").partition(b"\n")[2]
    assert "40 rows are for the validation split" in str(refusal(high, both))


def test_a_doubled_column_is_taken_only_if_its_copies_agree(high, text):
    table = frame(text)
    ids = table[["File_ID"]]
    side_by_side = pd.concat([table, ids, table.iloc[:, [1]]], axis=1)
    for doubled in (saved(side_by_side), side_by_side):
        assert high.score(doubled, "test").score == high.score(text.encode(), "test").score
    reordered = pd.concat([table, ids[::-1].reset_index(drop=True)], axis=1)
    assert codes(refusal(high, saved(reordered))) == ["doubled_column"]


def test_unknown_classes_and_class_numbers_list_the_valid_ones(bursts):
    track = bursts.track("type")
    clean = predictions(track).decode()
    unknown, numbered = (
        refusal(track, with_cell(clean, 4, "Voc_Type", "Joy")),
        refusal(track, re.sub(r"\],\w+", "],3", clean)),
    )
    assert (codes(unknown), codes(numbered)) == (["unknown_class"], ["class_numbers"])
    assert "'Joy'" in str(unknown)
    assert all("Cry, Gasp, Groan" in str(refused) for refused in (unknown, numbered))


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda text: b"", "empty"),
        (lambda text: b" \r\n\r\n", "empty"),
        (lambda text: text.partition("\n")[0], "empty"),
        (lambda text: text.partition("\n")[2], "missing_column"),
        (lambda text: saved(frame(text).drop(columns="File_ID"), index=True), "missing_column"),
        (lambda text: saved(frame(text).assign(fear=0)), "doubled_column"),
        (lambda text: text.replace(".", ","), "uneven_lines"),
        (lambda text: "Awe,Fear,filename\n0.5\n", "uneven_lines"),
        (lambda text: zipped({"a.csv": text, "b.csv": text}), "several_files"),
        (lambda text: zipped({"old.csv": text, "final.txt": text}), "several_files"),
        (lambda text: zipped({"model.pt": "x"}), "empty"),
        (lambda text: zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "not_a_table"),
        (lambda text: zipped({"a.csv": text})[:-40], "damaged"),
        (lambda text: gzip.compress(text.encode())[:-20], "damaged"),
        (lambda text: gzip.compress(gzip.compress(gzip.compress(text.encode()))), "too_nested"),
        (lambda text: gzip.compress(b"0" * 65_000_000, 1), "too_large"),
        (lambda text: text + "1,1\n" * 200_000, "too_large"),
        (lambda text: b"File_ID" + b",c" * 1_000_000, "long_line"),
        (lambda text: bytes(range(256)) * 20, "not_text"),
    ],
)
def test_a_file_that_is_faulty_as_a_whole(high, text, make, code):
    assert code in codes(refusal(high, make(text)))


def test_ids_that_would_become_the_same_must_be_exact(folder):
    first, second = load_challenge(folder).track("two").manifest("test").ids[:2].to_pylist()
    for path in (folder / "labels").iterdir():
        path.write_text(path.read_text().replace(first, "0777").replace(second, "777"))
    track = load_challenge(folder).track("two")
    perfect = predictions(track, noise=0)
    assert track.score(perfect, "test").score == pytest.approx(1)
    assert codes(refusal(track, perfect.replace(b"\n0777,", b"\n00777,"))) == [
        "missing_id",
        "unknown_id",
    ]


def test_signed_numbers_stay_apart_as_classes(folder):
    edit_table(
        folder / "labels/type_info.csv", lambda table: table.assign(Voc_Type=table.index % 3 - 1)
    )
    (folder / "challenge.toml").write_text(
        re.sub(r"(?s)classes = \[.*?\]\n", "", (folder / "challenge.toml").read_text())
    )
    track = load_challenge(folder).track("type")
    assert track.kind.classes == ["-1", "0", "1"]
    assert track.score(predictions(track, noise=0).replace(b"1\n", b"1.0\n"), "test").score == 1


def test_warnings_need_no_labels(bursts, high, text):
    def warned(track, table):
        return [warning.code for warning in track.check(table).warnings]

    table = frame(text).set_index("File_ID")
    assert warned(high, table) == []
    assert warned(high, table.assign(Awe=0.5)) == ["constant_column"]
    assert (
        warned(high, table * 100)
        == warned(high, table * 8 + 1)
        == warned(high, table / 100)
        == ["other_scale"]
    )
    assert warned(bursts.track("type"), table.assign(Voc_Type="Cry")) == ["one_class"]


def test_a_filled_template_is_accepted(bursts, talk):
    for track, cell in (
        (bursts.track("two"), "0.5"),
        (bursts.track("type"), "Cry"),
        (talk.track("affect"), "0.1"),
    ):
        assert codes(refusal(track, track.template())) == ["empty_value"]
        assert track.check(re.sub(r",(?=,|\n)", f",{cell}", track.template()).encode()).warnings


SCRAPS = [
    b",",
    b";",
    b"\t",
    b'"',
    b"'",
    b"\n",
    b"\r",
    b"\0",
    b"\xff\xfe",
    b"\xe4",
    b"nan",
    b"-",
    b"1e400",
    b"File_ID",
    b" ",
    b".",
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(SCRAPS) | st.binary(max_size=8)),
    max_size=6,
)


@settings(max_examples=600)
@given(
    st.sampled_from(["two", "type", "affect"]),
    st.sampled_from([bytes, gzip.compress, lambda data: zipped({"a.csv": data})]),
    edits,
    st.booleans(),
)
def test_any_bytes_give_a_score_or_a_refusal(bursts, talk, slug, pack, edits, early):
    track = (talk if slug == "affect" else bursts).track(slug)
    data = bytearray(pack(predictions(track)))
    for place, length, scrap in edits:
        start = int(place * (60 if early else len(data)))
        data[start : start + length] = scrap
    try:
        assert -1 <= track.score(bytes(data), "test").score <= 1
    except Refusal as refused:
        assert str(refused)


def test_the_real_submissions(shared):
    challenges = {
        name: load_challenge(shared / "corpora" / name)
        for name in ("emogator-10", "emobank-timeline")
    }
    rows = list(csv.DictReader((shared / "submissions/expected.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        track, path = (
            challenges[row["challenge"]].track(row["track"]),
            shared / "submissions" / row["file"],
        )
        if row["test_score"]:
            assert track.score(path, "test").score == pytest.approx(
                float(row["test_score"]), abs=1e-6
            ), row
        else:
            assert row["refusal_names"] in str(refusal(track, path)), row
