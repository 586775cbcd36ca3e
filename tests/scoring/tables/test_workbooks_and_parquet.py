"""Excel and Parquet files give what the same table gives as CSV."""

import gzip
import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.tables.cells import Cells
from affectboard_scoring.tables.sources import Limits, open_sheet, open_sheets
from tests.support.corpora import predictions, small_bursts
from tests.support.forms import frame, zipped

ROWS = [["id", "x"], [7, 0.25], ["b", 1]]
SMALL = Limits(1_000_000)


def workbook(hidden=(), **sheets):
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for place, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(place, 0, row)
            if title in hidden:
                sheet.hide()
    return stream.getvalue()


def as_workbook(table, **options):
    table.to_excel(stream := io.BytesIO(), engine="xlsxwriter", **{"index": False} | options)
    return stream.getvalue()


def with_numbers_as_ids(table, kind):
    return table.assign(File_ID=table.File_ID.str.strip("[]").astype(kind))


def read(source):
    """The ids, the numbers, and the places of faulty cells."""
    table = open_sheet(source, ["id", "x"], 2, SMALL).read([0], [1])
    cells = Cells(table)
    numbers = cells.numbers("x", 1, 10).tolist()
    faults = [example for problem in cells.problems() for example in problem.examples]
    return table.columns[0].to_pylist(), numbers, faults


def refusal(source):
    with pytest.raises(Refusal) as refused:
        read(source)
    return refused.value.problems[0]


FORMS = {
    "xlsx": as_workbook,
    "xlsx with a margin and row numbers": lambda table: as_workbook(
        table, startrow=3, startcol=2, index=True
    ),
    "xlsx with numbers as ids": lambda table: as_workbook(with_numbers_as_ids(table, int)),
    "xlsx with numbers as text": lambda table: as_workbook(table.astype(str)),
    "xlsx in a zip": lambda table: zipped({"a/run.xlsx": as_workbook(table), "notes.txt": "Hi"}),
    "Parquet": pd.DataFrame.to_parquet,
    "Parquet with an index": lambda table: table.set_index("File_ID").to_parquet(),
    "Parquet with an unnamed index": lambda table: (
        table.set_index("File_ID").rename_axis(None).to_parquet()
    ),
    "Parquet, shuffled and in groups": lambda table: table.iloc[::-1].to_parquet(row_group_size=7),
    "Parquet with floats as ids": lambda table: with_numbers_as_ids(table, float).to_parquet(),
    "Parquet with categories and lists": lambda table: (
        table.astype({"File_ID": "category"}).assign(seen=[["a"]] * len(table)).to_parquet()
    ),
    "Parquet with bytes and numbered categories": lambda table: table.assign(
        audio=b"\xff\0", fold=pd.Categorical([1] * len(table))
    ).to_parquet(),
    "Parquet in gzip": lambda table: gzip.compress(table.to_parquet()),
}


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return load_challenge(small_bursts(tmp_path_factory.mktemp("bursts") / "c"))


@pytest.mark.parametrize("slug", ["two", "type"])
@pytest.mark.parametrize("form", FORMS)
def test_predictions_score_as_their_csv_does(challenge, slug, form):
    track = challenge.track(slug)
    clean = predictions(track, 0, 0.5, "test")
    result = track.score(FORMS[form](frame(clean.decode())), "test")
    assert result.score == pytest.approx(track.score(clean, "test").score, abs=1e-12)


@pytest.mark.parametrize("form", ["xlsx", "Parquet"])
def test_labels_and_items_may_be_in_either(challenge, form, tmp_path):
    folder, ending = small_bursts(tmp_path / "c"), f".{form.lower()}"
    for name in ("data_info", "two_info"):
        path = folder / f"labels/{name}.csv"
        path.with_suffix(ending).write_bytes(FORMS[form](frame(path.read_text())))
        path.unlink()
        definition = folder / "challenge.toml"
        definition.write_text(definition.read_text().replace(path.name, name + ending))
    clean = predictions(challenge.track("two"), 0, 0.5, "test")
    ours = load_challenge(folder).track("two").score(clean, "test")
    expected = challenge.track("two").score(clean, "test")
    assert (ours.score, ours.interval) == (expected.score, expected.interval)


def test_faults_are_placed_by_the_rows_that_people_see():
    rows = {
        0: ["A title\non two lines"],
        2: ["id", "x", "note"],
        3: ["a", 1, 'one\n"two'],
        6: ["b", "oops"],
    }
    assert [fault[:15] for fault in read(workbook(Run=rows))[2]] == ["row 7, column x"]
    table = pd.DataFrame({"id": ["a", None, "c"], "x": [1, None, None]})
    assert read(zipped({"run.parquet": table.to_parquet()}))[2] == ["run.parquet row 3, column x"]


def test_notes_and_hidden_sheets_are_passed_over_but_two_tables_are_refused():
    book = workbook(Notes=[["Our best run"]], Run=ROWS, Empty=[], Old=ROWS, hidden=["Old"])
    assert read(book) == (["7", "b"], [0.25, 1], [])
    problem = refusal(workbook(First=ROWS, Notes=[["Hi"]], Second=ROWS))
    assert problem.cause == "The workbook has 2 sheets that could be the table: First, Second"
    assert "None of these sheets" in refusal(workbook(A=[["Hi"]], B=[["Ho"]])).cause


def test_a_folder_gives_a_sheet_for_each_file(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(Run=ROWS))
    (tmp_path / "~$a.xlsx").write_bytes(b"Excel's lock")
    pq.write_table(pa.table({"id": ["a"], "x": [1]}), tmp_path / "b.parquet")
    sheets = open_sheets(tmp_path, ["id", "x"], 2, SMALL)
    assert {sheet.name for sheet in sheets} == {"a.xlsx", "b.parquet"}


def test_a_workbook_beside_a_csv_is_ambiguous_but_a_stored_archive_keeps_its_meaning():
    archive = zipped({"run.csv": "id,x\na,1\n", "run.xlsx": workbook(Run=ROWS)})
    assert refusal(archive).code == "several_files"
    stored = Limits(SMALL.size, strict=False)
    assert open_sheet(archive, ["id", "x"], 2, stored).name == "run.csv"


def parquet(**columns):
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: workbook(Run={0: ROWS[0], 1_000_000: [*[None] * 16_000, 1]}), "too_large"),
        (lambda: workbook(Run=[ROWS[0], *[["a" * 30_000, 1]] * 100]), "too_large"),
        (lambda: parquet(id=["a" * 30_000] * 100, x=[1] * 100), "too_large"),
        (lambda: parquet(id=[1] * 100_000, x=[1] * 100_000), "too_large"),
        (lambda: workbook(Run=ROWS)[:-30], "damaged"),
        (lambda: parquet(id=["a"], x=[1])[:-3], "damaged"),
        (lambda: workbook(Run=[]), "empty"),
        (lambda: parquet(id=[], x=[]), "empty"),
        (lambda: parquet(id=["a"], x=[[1, 2]]), "not_a_table"),
    ],
)
def test_files_past_the_limit_or_broken_are_refused(make, code):
    assert refusal(make()).code == code
