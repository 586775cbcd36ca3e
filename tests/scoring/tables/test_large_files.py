"""A large file is held and parsed in other ways than a small one, with the same result."""

import gzip
import re

import pytest

from affectboard_scoring.contract import process
from affectboard_scoring.tables import csv_sheet, text
from affectboard_scoring.tables.cells import Cells
from affectboard_scoring.tables.sources import Limits, open_sheet

TEXT = "id,x\n" + "".join(f"é{row},{row}\n" for row in range(3000))
FORMS = {
    "plain": TEXT.encode(),
    "with a mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "packed": gzip.compress(TEXT.encode()),
    "quoted over lines": re.sub(r"é\d+", '"a\n\\g<0>"', TEXT).encode(),
    "a stray quote": TEXT.replace("é2000", '"2000').encode(),
    "faulty": TEXT.replace(",2500", ",oops").replace(",1500", ",1,2").encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("is_command", [False, True])
def test_huge_pages_maps_and_threads_change_nothing(form, is_command, tmp_path, monkeypatch):
    def read(source):
        table = open_sheet(source, ["id", "x"], 2, Limits(10**6, lines=10**5)).read([0], [1])
        cells = Cells(table)
        numbers = cells.numbers("x", 1, 1e9).tobytes()
        return table.columns[0].to_pylist(), numbers, table.problems, cells.problems()

    expected = read(FORMS[form])
    assert len(expected[0]) >= 2999
    monkeypatch.setattr(text, "_HUGE_PAGES_FROM", 1)
    monkeypatch.setattr(csv_sheet, "_LARGEST_BLOCK", 1000)
    monkeypatch.setattr(process, "is_command", is_command)
    monkeypatch.setattr(text, "_MAPPED_FROM", 1)
    (tmp_path / "large").write_bytes(FORMS[form])
    assert read(tmp_path / "large") == expected
