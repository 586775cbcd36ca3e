"""Files that could give a wrong score without a word. Each gives the right one, or its cause."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affectboard_scoring import ChallengeError, Refusal, load_challenge
from affectboard_scoring.data.manifest import Manifest
from affectboard_scoring.scorer.predictions import read_accepted
from affectboard_scoring.tables.sources import open_sheet
from tests.support.corpora import edit_table, predictions, redefine
from tests.support.forms import frame, saved, zipped

HEADER = ["id", "text", "value"]
separators = st.sampled_from(",;\t|")


def refusal(track, data):
    with pytest.raises(Refusal) as caught:
        track.check(data)
    return str(caught.value)


def rows_of(text):
    table = open_sheet(text.encode(), HEADER, 3).read(range(3), [])
    if table.problems:
        raise Refusal(*table.problems)
    columns = [column.to_pylist() for column in table.columns.values()]
    return [list(row) for row in zip(*columns, strict=True)]


def unquoted(rows):
    return [[cell.replace('"', "") for cell in row] for row in rows]


@settings(max_examples=200)
@given(
    st.sampled_from(",;\t| "),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 2), st.sampled_from([0, 1, 9]))),
)
def test_stray_quotation_marks_never_swallow_rows(separator, line_end, marks):
    clean = [[f"c{row}", "words", f"0.{row}"] for row in range(7)]
    rows = [list(row) for row in clean]
    for row, column, place in marks:
        rows[row][column] = rows[row][column][:place] + '"' + rows[row][column][place:]
    try:
        read = rows_of("".join(separator.join(row) + line_end for row in [HEADER, *rows]))
    except Refusal as refused:
        assert len(marks) > 1
        assert "quotation mark" in str(refused)
    else:
        assert unquoted(read) == clean


@given(separators, st.permutations(range(3)), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_properly_quoted_cells_may_run_over_lines(separator, order, quoting):
    texts = ["one\ntwo", 'Well, then, so\nhe said, "no", twice\n\nand left', '"\n"', "a, b.\nc"]
    rows = [[f"c{row}", text, "0.5"] for row, text in enumerate(texts)]
    rows = [[row[place] for place in order] for row in [HEADER, *rows]]
    csv.writer(stream := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    assert rows_of(stream.getvalue()) == rows[1:]


def test_marks_that_open_no_proper_cell_are_text():
    text = 'id\t"text\tvalue\na\t"Well\t1\nb\t"So\t2\nc\t"Yes," he\t3\nd\t"Oh\t4'
    assert [row[1:] for row in rows_of(text)] == [
        ['"Well', "1"],
        ['"So', "2"],
        ['"Yes," he', "3"],
        ['"Oh', "4"],
    ]


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_pair_of_marks_around_rows_is_named_by_line(separator):
    text = 'Title\nid|text|value\na|"Well|1\nb|so|2\nc|done"|3\n'.replace("|", separator)
    with pytest.raises(Refusal, match="on line 3 is closed only on line 5"):
        rows_of(text)


def test_between_tabs_marks_never_join_rows():
    rows = rows_of('id\ttext\tvalue\na\t"Well\t1\nb\t"whole"\t2\nc\tdone"\t3\n')
    assert [row[1] for row in rows] == ['"Well', "whole", 'done"']


def traces(folder, rows, extra=""):
    """A continuous challenge of two recordings, with these rows for the training one."""
    (folder / "gold").mkdir()
    (folder / "gold/a.csv").write_text(rows)
    (folder / "gold/b.csv").write_text("name,time,V\nb,0,0.1\nb,1,0.5\n")
    (folder / "items.csv").write_text("File_ID,Split\na,Train\nb,Test\n")
    (folder / "challenge.toml").write_text(
        'slug = "c"\ntitle = "C"\n[data]\nitems = "items.csv"\n'
        f'[[tracks]]\nslug = "t"\nkind = "continuous"\nlabels = "gold"\nstep = 1\n{extra}'
    )
    return load_challenge(folder).track("t")


@pytest.mark.parametrize(
    "rows",
    [
        '"a,0,0.2\na,1,0.3\na,2,1.0000001\n',
        'name,time,V,Remarks\na,0,0.2,"so\na,1,0.3,take 2\na,2,1.0000001,\n',
    ],
)
def test_traces_with_a_stray_mark_remarks_or_float_noise(tmp_path, rows):
    track = traces(tmp_path, rows, "range = [-1, 1]")
    assert track.kind.targets == ["V"]
    assert track.labels.values.tolist() == [[0.2, 0.3, 1.0000001, 0.1, 0.5]]


def test_a_trace_outside_the_range_is_named(tmp_path):
    with pytest.raises(ChallengeError, match=r"range of -1 to 1: a.csv line 2, column V, '-5.0'"):
        traces(tmp_path, "a,0,0.2\na,1,-5\n", "range = [-1, 1]").labels_of("train")


@pytest.mark.parametrize("split", ["Train", "Val", "Test"])
@pytest.mark.parametrize("value", [-5, 1.001])
def test_a_label_outside_the_range_is_named(folder, split, value):
    def edit(table):
        table.loc[table.index[table.Split == split][0], "Fear"] = value

    edit_table(folder / "labels/high_info.csv", edit)
    redefine(folder, lambda definition: definition["tracks"][0].update(range=[0, 1]))
    with pytest.raises(ChallengeError, match=rf"1 label is outside .* column Fear, '{value}"):
        load_challenge(folder).verify()


def test_remarks_are_no_target_but_badly_written_numbers_are(folder):
    redefine(folder, lambda definition: definition["tracks"][1].pop("targets", None))
    before = load_challenge(folder).track("two").answer_key("test")
    path = folder / "labels/two_info.csv"
    edit_table(path, lambda table: table.assign(Remarks="take 2", Notes=None))
    after = load_challenge(folder).track("two").answer_key("test")
    assert (after.targets, after.values.tolist()) == (before.targets, before.values.tolist())
    edit_table(path, lambda table: table.assign(Liking="50%"))
    with pytest.raises(ChallengeError, match="column Liking, '50%'"):
        load_challenge(folder).verify()


@pytest.fixture
def tracks(bursts, talk):
    return {track.slug: track for track in [*bursts.tracks, *talk.tracks]}


def renamed(track, form):
    names = {target: form.format(target) for target in track.kind.targets}
    return frame(predictions(track).decode()).rename(columns=names)


FORMS = ["{}_pred", "pred_{}", "Predicted {}", "{} (prediction)", "{}_hat"]
CASES = [(slug, form) for slug in ("high", "type", "affect") for form in FORMS]
CASES += [("type", name) for name in ("prediction", "pred", "y_pred", "predicted_label")]


@pytest.mark.parametrize(("slug", "form"), CASES)
def test_a_column_of_predictions_is_read_unless_labels_may_stand_beside_it(tracks, slug, form):
    track = tracks[slug]
    table, clean = renamed(track, form), track.check(predictions(track))
    gold = frame(predictions(track, noise=0).decode())[track.kind.targets]
    for alone in (table, saved(table.join(gold.add_suffix("_true")))):
        assert track.check(alone).fingerprint == clean.fingerprint
    for beside in (table.join(gold), saved(gold.join(table))):
        assert "unclear which columns" in refusal(track, beside)


@pytest.mark.parametrize("name", ["prediction", "svmPred", "pred_0", "output"])
@pytest.mark.parametrize("slug", ["two", "type", "affect"])
def test_any_column_of_predictions_casts_doubt_on_the_named_ones(tracks, slug, name):
    assert name in refusal(tracks[slug], renamed(tracks[slug], "{}").assign(**{name: 0.5}))


def test_columns_that_are_about_something_else_cast_no_doubt(tracks):
    track = tracks["two"]
    others = {"Voc_Type_pred": "Cry", "pred_confidence": 1, "Predictability": 1, "test": 1}
    wide = renamed(track, "{}").assign(**others)
    assert track.check(wide).fingerprint == track.check(predictions(track)).fingerprint


def test_a_prediction_is_not_guessed_at(tracks):
    kinds, two = renamed(tracks["type"], "prediction"), renamed(tracks["two"], "{}")
    assert "prediction, y_pred" in refusal(tracks["type"], kinds.assign(y_pred="Cry"))
    assert "missing: Voc_Type" in refusal(tracks["type"], renamed(tracks["type"], "Age_pred"))
    assert "missing: Valence" in refusal(tracks["two"], two.rename(columns={"Valence": "pred"}))


def test_predictions_in_a_folder_for_each_target(tracks):
    track = tracks["affect"]
    table = renamed(track, "{}")

    def packed(*names):
        return zipped(
            {
                f"{target}/run.csv": saved(
                    table[["name", "timestamp"]].assign(**dict.fromkeys(names, table[target]))
                )
                for target in track.kind.targets
            }
        )

    assert track.check(packed("pred", "gold")).fingerprint == track.check(table).fingerprint
    assert "value, prediction" in refusal(track, packed("value", "prediction"))


def test_a_file_that_was_accepted_keeps_its_values(folder):
    for path in (folder / "labels").iterdir():
        edit_table(path, lambda table: table.assign(File_ID="wav/" + table.File_ID))
    track = load_challenge(folder).track("two")
    manifest, table = Manifest.from_bytes(track.manifest("test").to_bytes()), renamed(track, "{}")
    for doubtful in (
        table.assign(prediction=0.5),
        table.assign(Note="a,b,c,d\ne,f,g,h"),
        table.assign(File_ID=table.File_ID.str.replace("wav/", "audio/")),
    ):
        assert refusal(track, saved(doubtful))
        assert (
            read_accepted(manifest, saved(doubtful)).fingerprint == track.check(table).fingerprint
        )
    marked = saved(renamed(track, "{}_pred"))
    assert read_accepted(manifest, marked).fingerprint == track.check(table).fingerprint


ARFF = "% ours\n\n@RELATION r\n@attribute id string\n@data\nTest_01,0,0.25,0.1,0.1\n"
JSON = json.dumps({"00003.wav": {"predictions": [0.5] * 30_000}})


@pytest.mark.parametrize("slug", ["two", "affect"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (ARFF.encode(), "ARFF"),
        (ARFF.encode("utf-16"), "ARFF"),
        (zipped({"a.arff": ARFF}), "ARFF"),
        (JSON.encode(), "is JSON"),
        (pd.DataFrame({"Valence": [1]}).to_json(orient="records", indent=2).encode(), "is JSON"),
        (zipped({"predictions.json": JSON}), "JSON"),
    ],
    ids=range(6),
)
def test_other_formats_are_named(tracks, slug, data, cause):
    assert cause in refusal(tracks[slug], data)


def test_a_line_of_settings_above_a_table_is_no_json(tracks):
    track, clean = tracks["two"], predictions(tracks["two"])
    assert track.check(b'{"rate": 0.1}\n' + clean).fingerprint == track.check(clean).fingerprint
